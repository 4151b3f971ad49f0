// Colours code with highlight.js 9, a piece at a time.

var window = this, self = this;
var console = { log() {}, warn() {}, error() {} };

// In the order of Theme.syntax. Others keep the tone around them.
const tones = [
    "keyword selector-tag name doctag template-tag",
    "string regexp addition link code",
    "number literal symbol bullet",
    "comment quote",
    "title section selector-id selector-class",
    "built_in builtin-name type attr attribute variable template-variable meta",
    "deletion"
].map(names => names.split(" "));

// The nearest grammar to those that it lacks.
const nearest = new Map([["tsx", "typescript"], ["cuda", "cpp"], ["cu", "cpp"], ["jsonc", "javascript"],
    ["json5", "javascript"], ["vue", "xml"], ["svelte", "xml"], ["latex", "tex"], ["shell", "bash"], ["asm", "x86asm"],
    ["python3", "python"], ["batch", "dos"], ["hlsl", "glsl"], ["c#", "cs"], ["f#", "fsharp"]]);

// Returns {runs, state}, or else the name of a file that it needs first. `runs` has a length and a tone for each
// stretch of `text`. `state` is for the piece after it.
function run(language, text, state) {
    if (!window.hljs)
        return "/highlight.js";
    const grammar = nearest.get(language) || language;
    if (!hljs.getLanguage(grammar))
        return { runs: [] };
    const result = hljs.highlight(grammar, text, true, state);
    const runs = [], open = [0];
    for (const piece of result.value.match(/<[^>]*>|[^<]+/g) || []) {
        const around = open[open.length - 1];
        if (piece.startsWith("</")) {
            open.pop();
        } else if (piece.startsWith("<")) {
            const name = (piece.match(/"hljs-([\w-]+)/) || [])[1];
            open.push(name === "subst" ? 0 : tones.findIndex(names => names.includes(name)) + 1 || around);
        } else {
            runs.push(piece.replace(/&[^;]+;/g, " ").length, around);
        }
    }
    return { runs: runs, state: result.top };
}
