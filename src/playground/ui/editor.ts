/** A CodeMirror editor of one file, with cgplan's messages at their lines. */
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, lintKeymap, setDiagnostics } from '@codemirror/lint';
import { EditorState, type Text } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import type { Diagnostic } from '../../model/diagnostic.js';
import type { Location } from '../../model/source.js';
import { MAX_TEXT, tooLong } from '../state.js';

interface EditorOptions {
  readonly file: string;
  readonly label: string;
  readonly hint: string;
  readonly changed: (text: string) => void;
  readonly refused: (why: string) => void;
}

/** From the column, or the first word, to the end of the line. */
function rangeOf(text: Text, { line = 1, column }: Location): { from: number; to: number } {
  const own = text.line(Math.min(line, text.lines));
  const skipped = column === undefined ? own.text.search(/\S|$/) : Math.min(column - 1, own.length);
  return { from: own.from + skipped, to: own.to };
}

export class FileEditor {
  private readonly view: EditorView;

  constructor(private readonly options: EditorOptions) {
    const { label, hint, changed } = options;
    const extensions = [
      lineNumbers(),
      lintGutter(),
      history(),
      yaml(),
      indentOnInput(),
      syntaxHighlighting(classHighlighter),
      placeholder(hint),
      // Tab is left to move the focus.
      keymap.of([...defaultKeymap, ...historyKeymap, ...lintKeymap]),
      EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
      EditorState.changeFilter.of(({ newDoc }) => this.takes(newDoc.length)),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && changed(state.doc.toString())),
      EditorView.domEventHandlers({
        paste: ({ clipboardData }) => !this.takes(clipboardData?.getData('text/plain').length ?? 0),
        drop: ({ dataTransfer }) => this.open(dataTransfer?.files[0]),
      }),
    ];
    this.view = new EditorView({ extensions });
  }

  get element(): HTMLElement {
    return this.view.dom;
  }

  /** Replaces only what differs, so that the view stays where it is and the change is brought into it. */
  set text(text: string) {
    const old = this.view.state.doc.toString();
    if (old === text) return;
    let from = 0;
    while (old[from] === text[from]) from++;
    const changes = { from, to: old.length, insert: text.slice(from) };
    this.view.dispatch({ changes, selection: { anchor: from } });
    this.view.scrollDOM.scrollTop = this.view.lineBlockAt(from).top - 3 * this.view.defaultLineHeight;
  }

  /** Takes the text of a file in the place of its own. Returns whether there was one. */
  open(file: File | undefined): boolean {
    if (file && this.takes(file.size)) {
      const reader = new FileReader();
      reader.addEventListener('load', () => {
        this.text = `${reader.result}`.replaceAll('\r\n', '\n');
      });
      // Unlike `File.text`, this heeds a byte order mark.
      reader.readAsText(file);
    }
    return file !== undefined;
  }

  mark(diagnostics: readonly Diagnostic[]): void {
    const { state } = this.view;
    const marks = diagnostics.flatMap(({ severity, message, remedy, location }) =>
      location?.file === this.options.file && location.line !== undefined
        ? { severity, message: [message, remedy].filter(Boolean).join('\n'), ...rangeOf(state.doc, location) }
        : [],
    );
    this.view.dispatch(setDiagnostics(state, marks));
  }

  goTo(location: Location): void {
    this.view.dispatch({ selection: { anchor: rangeOf(this.view.state.doc, location).from }, scrollIntoView: true });
    this.view.focus();
  }

  private takes(length: number): boolean {
    if (length > MAX_TEXT) this.options.refused(tooLong(this.options.file));
    return length <= MAX_TEXT;
  }
}
