// What the products for many tokens share. A workgroup makes a patch of the output, 4 * QUADS of a matrix's rows for
// TOKENS rows of x, and goes along the columns in steps that it holds in shared memory.
#include "memory.glsl"
#include "numbers.glsl"
#include "operands.glsl"
#include "formats.glsl"

layout(local_size_x_id = 2) in;
layout(constant_id = 2) const uint THREADS = 128;
layout(constant_id = 3) const uint QUADS = 16;
layout(constant_id = 4) const uint TOKENS = 16;
layout(constant_id = 5) const uint FORMAT = 0;

// Shapes are arguments here, so that a model needs few of these large pipelines.
ARGUMENTS(Pointer books; Pointer x; Pointer weights; Pointer scales; Pointer bias; Pointer addend; Pointer laterAddend;
          Pointer target;
          Pointer runs;  // for experts: what sort_choices.comp made
          uint columns; uint rows; uint rowBytes; uint xStride; uint targetStride;
          uint tokens;          // or for experts, the length of the list of runs
          uint xHeadStride;     // if not 0, `weights` is a table of heads
          uint choicesPerRow;   // for experts: how many rows come out for each of x
          float factor;);

struct Patch {
    Pointer matrix;
    Pointer x;
    uint index;  // of the matrix, in its table
    uint firstRow;
    uint first;  // token, or place among the sorted choices
    uint count;  // 0 if there is nothing to do
};

// Workgroups that run together share a matrix's rows, which then come from the cache.
Patch ownPatch() {
    const bool routed = exists(the.runs);
    const uint across = routed ? the.tokens : DIVIDE_UP(the.tokens, TOKENS);
    const uint down = DIVIDE_UP(the.rows, 4 * QUADS);
    const uint run = GROUP % across;
    const uint head = GROUP / across / down;
    Patch own = Patch(the.weights, advance(the.x, head * the.xHeadStride), head, GROUP / across % down * 4 * QUADS,
                      run * TOKENS, min(TOKENS, the.tokens - run * TOKENS));
    if (routed) {
        const uvec4 listed = WordQuads(at(the.runs)).at[run];
        own.index = listed.x;
        own.first = listed.y;
        own.count = listed.z;
    }
    if (routed || the.xHeadStride != 0) own.matrix = matrixIn(the.weights, own.index);
    return own;
}

// Tokens past the patch's last repeat it, for results that nobody stores.
uint outRowOf(Patch own, uint token) {
    const uint place = own.first + min(token, own.count - 1);
    return exists(the.runs) ? Words(at(the.runs, 16 * the.tokens)).at[place] : place;
}

uint xOffsetOf(Patch own, uint token) { return outRowOf(own, token) / the.choicesPerRow * the.xStride; }

Quad quadOf(Patch own, uint quad) { return quadOf(own.matrix, own.firstRow / 4 + quad, the.rows, the.rowBytes); }

void storeSums(Patch own, uint quad, uint token, vec4 sums) {
    const uint firstRow = own.firstRow + 4 * quad;
    if (token >= own.count || firstRow >= the.rows) return;
    const uint headStart = the.xHeadStride != 0 ? own.index * the.rows : 0;
    const uint offset = outRowOf(own, token) * the.targetStride + 4 * (headStart + firstRow);
    sums *= factorOf(the.scales, 4 * own.index, the.books);
    const uint firstBias = own.index * the.rows + firstRow;
    [[dont_unroll]] for (uint i = 0; i < min(4, the.rows - firstRow); ++i, sums = sums.yzwx) {
        float value = the.factor * (exists(the.bias) ? sums.x + Floats(at(the.bias)).at[firstBias + i] : sums.x);
        if (exists(the.addend)) value += Results(at(the.addend, offset)).at[i];
        if (exists(the.laterAddend)) value += Results(at(the.laterAddend, offset)).at[i];
        Results(at(the.target, offset)).at[i] = value;
    }
}
