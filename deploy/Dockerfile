# From the repository's root: docker build -f deploy/Dockerfile -t cadre .
FROM node:22-bookworm AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm pack --ignore-scripts
# This stage has a compiler, in case better-sqlite3 has no binary for the platform.
RUN npm install --global --prefix /opt/cadre ./cadre-agents-*.tgz

FROM node:22-bookworm-slim
# tini passes signals on and reaps the tool servers' processes. python3 is for skills written in Python.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates python3 tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /organisation
COPY --from=build /opt/cadre /opt/cadre
ENV PATH=/opt/cadre/bin:$PATH
USER node
WORKDIR /organisation
EXPOSE 4700
ENTRYPOINT ["tini", "--", "cadre"]
CMD ["serve", "--host", "0.0.0.0"]
