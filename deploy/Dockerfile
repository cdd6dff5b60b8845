# From the repository's root: docker build -f deploy/Dockerfile -t cadre .
FROM node:22-bookworm-slim AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm pack --ignore-scripts
RUN npm install --global --ignore-scripts --prefix /opt/cadre ./cadre-agents-*.tgz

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
