import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacks } from '../testing/programs.js';
import { scratchFolder } from '../testing/scratch.js';
import { COMMANDS } from './commands.js';
import { createProgram } from './program.js';
import { cgplan } from './testing/cgplan.js';

/** Each reads the file `script`, and prints what it offers for each of its arguments, with `==` after each. */
const ASK = {
  bash: `. ./script
    for line; do
      read -ra COMP_WORDS <<<"\${line//=/ = }"
      [[ $line == *' ' ]] && COMP_WORDS+=('')
      COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
      $(complete -p cgplan | cut -d' ' -f3) cgplan "\${COMP_WORDS[COMP_CWORD]}" "\${COMP_WORDS[COMP_CWORD-1]}"
      printf '%s\\n' "\${COMPREPLY[@]}" ==
    done`,
  fish: `source script
    for line in $argv; complete -C $line | cut -f1 | string replace -r '^--\\S+=' ''; echo ==; end`,
  // Completion runs only in the line editor, so this types into a terminal and notes the matches.
  zsh: `zmodload zsh/zpty
    print -r -- 'autoload -U compinit; compinit -u -D; . ./script
      compadd() {
        if [[ \${@[1,(i)(-|--)]} != *-(O|A|D)\\ * ]]; then local -a hits; builtin compadd -O hits "$@"; print -rl -- $hits >>offers; fi
        builtin compadd "$@"
      }
      ask() { zle complete-word; print "==" >>offers; BUFFER= }
      zle -N ask; bindkey "^T" ask; unsetopt auto_list' >setup
    zpty shell zsh -f -i
    zpty -w shell '. ./setup; print RE""ADY'
    zpty -r shell seen '*READY*'
    for line; do zpty -w -n shell "$line"$'\\C-t'; done
    zpty -w shell exit
    zpty -r shell >/dev/null
    cat offers`,
};

describe.each(Object.keys(ASK))('%s', (shell) => {
  const isMissing = lacks(shell);

  function offers(lines) {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'script'), cgplan(['completion', shell]).stdout);
    writeFileSync(join(cwd, 'stage one.yaml'), '');
    const args = ['-c', ASK[shell], ...(shell === 'fish' ? [] : [shell]), ...lines.map((line) => `cgplan ${line}`)];
    const env = { PATH: process.env.PATH, HOME: scratchFolder(), TERM: 'dumb' };
    const { stdout, stderr } = spawnSync(shell, args, { cwd, env, encoding: 'utf8', timeout: 30_000 });
    expect(stderr).toBe('');
    const answers = stdout.replaceAll('\\ ', ' ').split('==\n').slice(0, -1);
    return answers.map((text) => [...new Set(text.split('\n').filter(Boolean))].sort());
  }

  test.skipIf(isMissing)('completes commands, values and files', () => {
    const wanted = {
      c: ['capture', 'check', 'completion'],
      'check --upd': ['--update'],
      'check -o s': ['sarif'],
      'check --output=j': ['json', 'junit'],
      'render --kubelet sta': ['stage one.yaml', 'static'],
      'render --ignore golden-': ['golden-unused'],
      'render --replicas sta': [],
      'render --each sta': ['stage one.yaml'],
      'completion ': ['bash', 'fish', 'zsh'],
    };
    expect(offers(Object.keys(wanted))).toEqual(Object.values(wanted));
  });

  test.skipIf(isMissing)('offers just the flags that each command takes', () => {
    const names = COMMANDS.map(({ name }) => name);
    const flags = createProgram('0', names).commands.map(({ options }) =>
      ['--help', ...options.map(({ long }) => long)].sort(),
    );
    expect(offers(names.map((name) => `${name} --`))).toEqual(flags);
  });
});

test('names the shells, and leaves standard input to the script that calls it', () => {
  const { status, stderr } = cgplan(['completion', 'tcsh'], { input: 'echo next' });
  expect(stderr).toContain('Use one of: bash, zsh, fish.');
  expect(status).toBe(2);
});
