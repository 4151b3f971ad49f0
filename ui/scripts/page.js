// As much of a browser as MathJax touches. Nothing here can reach outside the engine.

var window = this, self = this;
var navigator = { userAgent: "", platform: "", appName: "", appVersion: "" };

var timers = [];
function setTimeout(callback) { return timers.push(callback); }
function clearTimeout() {}

function Node(name, text) {
    this.nodeName = this.tagName = name;
    this.text = text;
    this.childNodes = [];
    this.attributes = {};
    this.style = {};
    this.parentNode = null;
}

Node.prototype = {
    offsetWidth: 480, offsetHeight: 420, offsetLeft: 0,
    get firstChild() { return this.childNodes[0] || null; },
    get lastChild() { return this.childNodes[this.childNodes.length - 1] || null; },
    get textContent() { return this.text || this.childNodes.map(child => child.textContent).join(""); },

    appendChild(child) { return this.insertBefore(child, null); },
    insertBefore(child, next) {
        if (child.parentNode)
            child.parentNode.removeChild(child);
        if (next)
            this.childNodes.splice(this.childNodes.indexOf(next), 0, child);
        else
            this.childNodes.push(child);
        child.parentNode = this;
        return child;
    },
    removeChild(child) {
        if (child.parentNode === this)
            this.childNodes.splice(this.childNodes.indexOf(child), 1);
        child.parentNode = null;
        return child;
    },
    cloneNode(deep) {
        const copy = new Node(this.nodeName, this.text);
        Object.assign(copy.attributes, this.attributes);
        if (deep)
            this.childNodes.forEach(child => copy.appendChild(child.cloneNode(true)));
        return copy;
    },
    setAttribute(name, value) { this.attributes[name] = String(value); },
    setAttributeNS(space, name, value) { this.setAttribute(name, value); },
    getAttribute(name) { return name in this.attributes ? this.attributes[name] : null; },
    removeAttribute(name) { delete this.attributes[name]; },
    getElementsByTagName() { return []; },
    addEventListener() {},

    // Of characters that TeX's fonts lack, at 16 px: an estimate, by East Asian width.
    getBBox() {
        let width = 0;
        for (const character of this.textContent)
            width += character >= "\u2e80" ? 16 : 10.5;
        return { x: 0, y: -14, width: width, height: 18 };
    }
};

var location = { protocol: "file:", href: "", hash: "", search: "" };
var document = {
    head: new Node("head"),
    body: new Node("body"),
    location: location,
    readyState: "complete",
    cookie: "",
    childNodes: [],
    createElement: name => new Node(name),
    createElementNS: (space, name) => new Node(name),
    createTextNode: text => new Node("#text", String(text)),
    getElementById: () => null,
    getElementsByTagName: name => name === "head" ? [document.head] : [],
    addEventListener() {}
};
