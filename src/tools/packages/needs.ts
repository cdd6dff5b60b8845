// What a skill needs in order to run, as far as its files tell.
import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { isObject } from "../../core/json.js";
import type { Skill } from "../../core/organisation.js";

export interface Needs {
  /** As pip and npm take them. */
  pip: string[];
  npm: string[];
  /** The modules that its Python scripts import, and the packages that its JavaScript does. */
  pythonImports: string[];
  nodeImports: string[];
  /** Requirements that name an address or a folder. Installing one would run its code outside the sandbox. */
  refused: string[];
  programs: string[];
  variables: string[];
  network: boolean;
}

/** A module's name is not always its package's, and a guess could install a stranger's code. */
const PACKAGE_OF_MODULE = new Map([
  ...Object.entries({
    PIL: "pillow",
    bs4: "beautifulsoup4",
    cv2: "opencv-python-headless",
    dateutil: "python-dateutil",
    docx: "python-docx",
    dotenv: "python-dotenv",
    fitz: "pymupdf",
    pptx: "python-pptx",
    sklearn: "scikit-learn",
    yaml: "pyyaml",
  }),
  ..."defusedxml httpx jinja2 lxml markdown matplotlib numpy openpyxl pandas pdf2image pdfplumber plotly pydantic pypdf reportlab requests rich scipy seaborn tabulate tqdm xlrd xlsxwriter"
    .split(" ")
    .map((name) => [name, name] as const),
]);

const PROGRAM =
  /(?:^[ \t]*|[`|;&(][ \t]*|\[\s*["'])(soffice|libreoffice|pandoc|pdftoppm|pdftotext|qpdf|tesseract|ffmpeg|magick|jq|rg|zip|unzip|git|gh|curl|wget|uvx?|bun|deno|docker)(?:["'],| +[-\w"'$<./])/gm;
const VARIABLE =
  /(?:environ(?:\.get\(|\[)\s*["']|getenv\(\s*["']|process\.env\.|\$\{?)([A-Z][A-Z\d_]*_(?:KEY|TOKEN|SECRET|PASSWORD))\b/g;
const NETWORK_MODULES = ["requests", "httpx", "aiohttp", "openai", "anthropic", "axios"];
const PIP_REQUIREMENT =
  /^(?![^\s;]*\.(?:whl|zip|tar|gz|tgz|bz2|txt)\b)[a-z\d][\w.-]*(\[[\w ,.-]+\])?( *[<>=!~]=?=? *[\w.*+!]+ *,?)*( *;[^@/]+)?$/i;
const NPM_REQUIREMENT =
  /^(?!.*\.(?:tgz|tar|gz)$)(@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*(@(?!\.)[\w.^~<>=*| +-]+)?$/i;

export const isPipRequirement = (text: string): boolean => text.length < 300 && PIP_REQUIREMENT.test(text);
export const isNpmRequirement = (text: string): boolean => text.length < 300 && NPM_REQUIREMENT.test(text);

/** The name alone, as pip compares names. */
export const pipName = (requirement: string): string =>
  (/^[\w.-]+/.exec(requirement)?.[0] ?? "").toLowerCase().replace(/[-_.]+/g, "-");
export const npmName = (requirement: string): string => requirement.replace(/(?<=.)@.*/, "");

const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, part = ""]) => part);
const distinct = (names: string[]) => [...new Set(names)];
const firstOfEach = (all: string[], nameOf: (requirement: string) => string) =>
  all.filter((one, index) => all.findIndex((other) => nameOf(other) === nameOf(one)) === index);

/** The packages in commands such as `pip install "a>=1" b`. Only code counts, since prose would give words. */
function installedBy(code: string, command: RegExp): string[] {
  return found(code, command).flatMap((rest) => {
    const words = rest.match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
    const takesValue = /^(-[rceift]|--(requirement|(extra-)?index-url|target|prefix|registry|python))$/;
    return words
      .filter((word, at) => !word.startsWith("-") && !takesValue.test(words[at - 1] ?? ""))
      .map((word) => word.replace(/^["']|["']$/g, ""));
  });
}

/** The `dependencies` list of a pyproject.toml, or of a script's inline metadata. */
const dependenciesIn = (toml: string) =>
  found(toml, /^(?:# )?dependencies *= *\[((?:"[^"\n]*"|'[^'\n]*'|[^\]"'])*)\]/gm).flatMap((list) =>
    (list.match(/"[^"\n]*"|'[^'\n]*'/g) ?? []).map((item) => item.slice(1, -1)),
  );

function npmDependenciesIn(json: string): string[] {
  try {
    const { dependencies } = JSON.parse(json);
    return Object.entries(isObject(dependencies) ? dependencies : {}).map(
      ([name, range]) => `${name}@${range}`,
    );
  } catch {
    return [];
  }
}

/** `pip freeze > requirements.txt` writes UTF-16 in PowerShell. */
const textOf = (bytes: Buffer) =>
  bytes.toString(bytes[0] === 0xff ? "utf16le" : "utf8").replace(/^\uFEFF|\r/g, "");

export function needsOf({ instructions, files }: Skill): Needs {
  // Templates and examples are what a skill hands out, and not what it runs.
  const paths = Object.keys(files).filter(
    (path) => !/(^|\/)(assets|templates?|examples?|tests?)\//.test(path),
  );
  const texts = (pattern: RegExp) =>
    paths
      .filter((path) => pattern.test(path))
      .map((path) => textOf(Buffer.from(files[path] ?? "", "base64")));
  const code = (instructions.match(/```[\s\S]*?```|`[^`\n]+`/g) ?? []).join("\n");
  const [python, node, shell] = [/\.py$/, /\.[cm]?[jt]s$/, /\.(ba)?sh$/].map((kind) =>
    texts(kind).join("\n"),
  );
  const own = new Set(
    Object.keys(files).flatMap((path) => path.split("/").map((part) => posix.parse(part).name)),
  );

  // An indented import is often optional, so it counts only for a package that we know.
  const pythonImports = distinct(
    [
      ...`${python}\n${code}`.matchAll(
        /^([ \t]*)(?:from (\w+)[\w.]* import |import (\w+)[\w., ]*(?:#.*)?$)/gm,
      ),
    ]
      .map(([, indent, from, plain]) => ({ indent, name: from ?? plain ?? "" }))
      .filter(({ indent, name }) => PACKAGE_OF_MODULE.has(name) || (!indent && python?.includes(name)))
      .map(({ name }) => name),
  ).filter((name) => !own.has(name));
  const nodeImports = distinct(
    found(node ?? "", /(?:^import (?!type )[^;"']*|\brequire\()["']((?:@[\w.-]+\/)?\w[\w.-]*)[\w./-]*["']/gm),
  ).filter((name) => !isBuiltin(name));

  const declaredPip = [
    ...texts(/(^|\/)requirements\.txt$/).flatMap((text) => text.split("\n")),
    ...texts(/(^|\/)pyproject\.toml$/).flatMap(dependenciesIn),
    ...found(python ?? "", /^# \/\/\/ script$([\s\S]*?)^# \/\/\/$/gm).flatMap(dependenciesIn),
  ]
    .map((line) => line.replace(/(^|\s)#.*|\s*--hash=.*|\s*\\$/, "").trim())
    .filter(Boolean);
  const declaredNpm = texts(/(^|\/)package\.json$/).flatMap(npmDependenciesIn);
  const pip = [
    ...declaredPip,
    ...installedBy(code, /\bpip3? install ([^\n`#&|;]+)/g),
    ...pythonImports.flatMap((name) => PACKAGE_OF_MODULE.get(name) ?? []),
  ];
  const npm = [...declaredNpm, ...installedBy(code, /\bnpm (?:install|i) ([^\n`#&|;]+)/g)];
  const everything = [code, python, node, shell].join("\n");
  const programs = distinct(found(everything, PROGRAM));
  return {
    pip: firstOfEach(pip.filter(isPipRequirement), pipName),
    npm: firstOfEach(npm.filter(isNpmRequirement), npmName),
    pythonImports,
    nodeImports,
    refused: [
      ...declaredPip.filter((line) => !isPipRequirement(line)),
      ...declaredNpm.filter((line) => !isNpmRequirement(line)),
    ],
    programs,
    variables: distinct(found(everything, VARIABLE)),
    network:
      [...pythonImports, ...nodeImports].some((name) => NETWORK_MODULES.includes(name)) ||
      programs.some((name) => ["curl", "wget", "gh"].includes(name)) ||
      /urllib\.request|\bawait fetch\(/.test(`${python}\n${node}`),
  };
}

export const packageOfModule = (name: string): string | undefined => PACKAGE_OF_MODULE.get(name);
