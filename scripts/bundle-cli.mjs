// Bundles the command line: one bundle for the parser and one for each command's action, so that a run loads only
// the code that it uses.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, resolve } from 'node:path';
import { build, transform } from 'esbuild';
import { catalogueOnFirstUse, catalogueText } from './catalogue-plugin.mjs';
import { onFirstUse, SELECTOR_MODULES } from './first-use-plugin.mjs';
import { madeOnFirstUse } from './lazy-bundle.mjs';

/** Modules that most runs never call, with the names that are imported from each. They load on first use. */
const ON_FIRST_USE = {
  memfs: ['Volume'],
  'smol-toml': ['parse', 'TomlError'],
  ...SELECTOR_MODULES,
  '@rgrove/parse-xml': ['parseXml', 'XmlElement', 'XmlError'],
  'node:tty': ['isatty'],
  'node:child_process': ['spawn'],
};

/** Beside load-bundle.cjs, whose `require` every bundle uses. */
const CATALOGUE_FILE = './instance-types.json';

const actionsStayApart = {
  name: 'actions-stay-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /\/actions\/[\w-]+\.js$/ }, ({ path, kind }) =>
      kind === 'dynamic-import' ? { path: basename(path, '.js'), namespace: 'action' } : null,
    );
    bundler.onResolve({ filter: /load-bundle\.cjs$/ }, ({ path }) => ({ path, external: true }));
    bundler.onLoad({ filter: /./, namespace: 'action' }, ({ path }) => ({
      contents: `module.exports = require('./load-bundle.cjs').loadBundle('actions/${path}.cjs');`,
    }));
  },
};

/** Requiring `node:process`, as commander does, reads all its properties, and so opens the three standard streams. */
const globalProcess = {
  name: 'global-process',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:process$/ }, ({ path }) => ({ path, namespace: 'global' }));
    bundler.onLoad({ filter: /./, namespace: 'global' }, () => ({ contents: 'module.exports = process;' }));
  },
};

/** A file named `*.evaluate.ts` is run now, and only the values that it exports are bundled. */
const evaluated = {
  name: 'evaluated',
  setup(bundler) {
    bundler.onLoad({ filter: /\.evaluate\.ts$/ }, async ({ path }) => {
      const outfile = resolve('.cache', `${basename(path, '.ts')}.cjs`);
      await build({ entryPoints: [path], outfile, bundle: true, platform: 'node', logLevel: 'warning' });
      return { contents: JSON.stringify(createRequire(import.meta.url)(outfile)), loader: 'json' };
    });
  },
};

/** esbuild escapes all but regular expressions. Pure ASCII needs no decoding, and half the memory. */
const asAscii = (code) =>
  code.replace(/[\u0080-\uffff]/g, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);

const SHOP = ['examples/shop.yaml', '--kubelet=static', '--kubelet=memory-qos', '--set=maxPods=50'];

const PLAIN = ['scripts/bytecode-pod.yaml'];

/** The commands that people run over and over, each with the runs whose bytecode is saved. Each adds to the last. */
const FREQUENT = { run: [['scripts/bytecode-scenario.yaml']], fit: [SHOP], explain: [SHOP], render: [SHOP, PLAIN] };

/** Rewriting a bundle takes half a second, so the other actions go without. */
async function finish({ path, text }) {
  const isLoader = basename(path) === 'load-bundle.cjs';
  const isFrequent = basename(dirname(path)) === 'actions' ? basename(path, '.cjs') in FREQUENT : !isLoader;
  const options = { format: 'cjs', target: 'node20', minify: true };
  const { code } = await transform(isFrequent ? madeOnFirstUse(text) : text, options);
  mkdirSync(dirname(path), { recursive: true });
  // Wrapped here, since the loader would have to copy the whole text to do so.
  writeFileSync(path, asAscii(isLoader ? code : `(function (module, exports, require) {${code}\n})`));
}

function saveBytecode() {
  for (const [command, runs] of Object.entries(FREQUENT)) {
    for (const args of runs) {
      const words = ['--require', './scripts/save-bytecode.cjs', 'bin/cgplan.cjs', command, ...args];
      const { status, stderr } = spawnSync(process.execPath, words);
      // 1 only means that the answer is no.
      if (status !== 0 && (status !== 1 || stderr.length > 0)) throw new Error(`cgplan ${command} failed:\n${stderr}`);
    }
  }
}

export async function bundleCli(actions) {
  const { outputFiles } = await build({
    entryPoints: ['src/cli/load-bundle.ts', 'src/cli/main.ts', 'src/cli/plugin.ts', ...actions],
    outbase: 'src/cli',
    outdir: 'dist/cli',
    outExtension: { '.js': '.cjs' },
    write: false,
    bundle: true,
    platform: 'node',
    target: 'node20',
    supported: { 'dynamic-import': false },
    external: [CATALOGUE_FILE, '@grpc/*', '@kubernetes/client-node', 'prom-client'],
    define: { CGPLAN_VERSION: JSON.stringify(JSON.parse(readFileSync('package.json', 'utf8')).version) },
    plugins: [
      actionsStayApart,
      evaluated,
      globalProcess,
      onFirstUse(ON_FIRST_USE),
      catalogueOnFirstUse(`require('${CATALOGUE_FILE}')`),
    ],
    logLevel: 'warning',
  });
  await Promise.all(outputFiles.map(finish));
  writeFileSync(resolve('dist/cli', CATALOGUE_FILE), catalogueText());
  saveBytecode();
}
