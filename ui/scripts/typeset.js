// TeX to SVG with MathJax 2.7, in the page that page.js makes.

const allowedFiles = new RegExp("^/(?:jax/(?:element/mml|input/TeX|output/SVG)/(?!autoload/(?:mglyph|maction))[\\w/-]+"
    + "|extensions/(?:MathEvents|TeX/(?:AMS\\w+|boldsymbol|cancel|color|mathchoice|mhchem|newcommand|verb)))\\.js$");

// Models write these. MathJax lacks them, or lays them out for a whole page. Each is its body and its arguments.
const standIns = {
    bm: ["\\boldsymbol{#1}", 1], mathds: ["\\mathbb{#1}", 1], mathbbm: ["\\mathbb{#1}", 1], emph: ["\\textit{#1}", 1],
    tag: ["\\qquad\\text{(#1)}", 1], label: ["", 1], require: ["", 1], hdots: ["\\ldots"], degree: ["^\\circ"],
    coloneqq: ["\\mathrel{:=}"], argmax: ["\\operatorname*{arg\\,max}"], argmin: ["\\operatorname*{arg\\,min}"],
    llbracket: ["[\\![" ], rrbracket: ["]\\!]"], R: ["\\mathbb{R}"], N: ["\\mathbb{N}"], Z: ["\\mathbb{Z}"]
};

const wanted = ["/MathJax.js"];
const jaxes = ["element/mml", "input/TeX", "output/SVG"];
let macros, environments;  // what the formula in hand has defined

var MathJax = {
    jax: ["input/TeX", "output/SVG"],
    skipStartupTypeset: true,
    showMathMenu: false,
    TeX: { extensions: ["AMSmath.js", "AMSsymbols.js", "cancel.js", "color.js", "newcommand.js"] },
    SVG: { useFontCache: false, undefinedFamily: "serif" },
    AuthorInit() {
        const ajax = MathJax.Ajax;
        ajax.config.root = MathJax.Hub.config.root = "";
        ajax.loader.JS = function (file, callback) {
            if (!allowedFiles.test(file))
                throw new Error("Not allowed: " + file);
            this.loading[file] = { callback: callback, status: 1 };
            wanted.push(file);
        };
        ajax.Styles = (styles, then) => {
            const callback = MathJax.Callback(then);
            callback();
            return callback;
        };
        MathJax.Message.Set = MathJax.Message.Clear = MathJax.Message.Init = () => {};
        const startup = MathJax.Hub.Startup;
        startup.Hash = startup.MenuZoom = () => {};
        MathJax.Hub.Register.StartupHook("TeX newcommand Ready", keepDefinitionsApart);
    }
};

// Otherwise one reply could redefine \pi for all the others.
function keepDefinitionsApart() {
    const tex = MathJax.InputJax.TeX;
    const known = (table, name) => table.hasOwnProperty(name) ? table[name] : null;
    tex.Definitions.macros.ce = ["Extension", "mhchem"];
    tex.formatError = error => { throw error; };
    tex.Parse.Augment({
        setDef(name, value) { macros.set(name, value); },
        setEnv(name, value) { environments.set(name, value); },
        csFindMacro(name) {
            const standIn = known(standIns, name);
            return macros.get(name) || (standIn ? ["Macro"].concat(standIn) : known(tex.Definitions.macros, name));
        },
        envFindName(name) {
            return environments.get(name) || known(tex.Definitions.environment, name === "dcases" ? "cases" : name);
        }
    });
}

// Only shapes and text pass, so nothing in a drawing can name a file or an address.
const drawnElements = /^(?:svg|g|path|rect|line|ellipse|text)$/;
const drawnAttributes = /^(?:d|transform|[xy][12]?|[cr][xy]|width|height|viewBox|fill|stroke[\w-]*|font-\w+)$/;

function serialise(node) {
    const escaped = text => text.replace(/[<>&"]/g, character => "&#" + character.charCodeAt(0) + ";");
    if (node.nodeName === "#text")
        return escaped(node.text);
    if (!drawnElements.test(node.nodeName))
        return "";
    let markup = "<" + node.nodeName + (node.nodeName === "text" ? ' font-size="16"' : "");
    for (const name in node.attributes) {
        if (drawnAttributes.test(name))
            markup += " " + name + '="' + escaped(node.attributes[name]) + '"';
    }
    return markup + ">" + node.childNodes.map(serialise).join("") + "</" + node.nodeName + ">";
}

function draw(tex, displayed) {
    macros = new Map();
    environments = new Map();
    if (tex.includes("\\\\") && !tex.includes("\\begin")) {
        const lines = tex.includes("&") ? "{aligned}" : "{gathered}";
        tex = "\\begin" + lines + tex + "\n\\end" + lines;
    }
    const script = { type: "math/tex" + (displayed ? "; mode=display" : ""), text: tex, MathJax: {}, childNodes: [] };
    const root = MathJax.InputJax.TeX.Translate(script).root;
    const span = new Node("span");
    const output = Object.assign(MathJax.OutputJax.SVG, { em: 16, ex: 70, cwidth: 25000, linebreakWidth: 1e7 });
    output.mathDiv = span;
    output.initSVG(root, span);
    root.setTeXclass();
    root.toSVG(span, span);
    const svg = span.firstChild;
    svg.removeAttribute("width");
    svg.removeAttribute("height");
    return { svg: serialise(svg) };
}

// Returns {svg}, in thousandths of an em with the baseline at 0, or else the name of a file that it needs first.
function run(tex, displayed) {
    for (;;) {
        while (timers.length > 0)
            timers.shift()();
        if (wanted.length > 0)
            return wanted.shift();
        if (jaxes.length > 0) {
            MathJax.Ajax.Require("[MathJax]/jax/" + jaxes.shift() + "/jax.js");
            continue;
        }
        try {
            return draw(tex, displayed);
        } catch (error) {
            if (!error.restart || wanted.length + timers.length === 0)
                throw error;
        }
    }
}
