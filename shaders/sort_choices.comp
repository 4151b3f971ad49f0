#version 460
#extension GL_GOOGLE_include_directive : require
// Sorts a batch's choices by expert, and cuts each expert's into runs that fill a patch. A workgroup takes an expert,
// and a first dispatch only counts. The order within an expert is left to chance, since it changes no result.
#include "include/memory.glsl"

const uint THREADS = 128;
layout(local_size_x = THREADS) in;
layout(constant_id = 1) const bool COUNTS = false;
#include "include/reduce.glsl"

ARRAY(Counts, uint, 4, );
ARGUMENTS(Pointer route; uint routeStride; Pointer table; Pointer counts;
          // `mostRuns` times an expert, a first place and a count, with no gaps; and then the choices' numbers.
          Pointer runs;
          uint mostRuns; uint runLength; uint experts; uint used; uint choices;);

shared uint taken;

uint expertOf(uint choice) {
    return uint(Floats(at(the.route, choice / the.used * the.routeStride)).at[choice % the.used]);
}

void main() {
    const uint thread = gl_LocalInvocationID.x;
    Counts counts = Counts(at(the.counts));
    const uint choices = exists(matrixIn(the.table, GROUP)) ? the.choices : 0;
    if (COUNTS) {
        float count = 0;
        for (uint choice = thread; choice < choices; choice += THREADS) count += float(expertOf(choice) == GROUP);
        count = sumOfAll(count);
        if (thread == 0) counts.at[GROUP] = uint(count);
        return;
    }

    uvec2 before = uvec2(0);
    for (uint expert = thread; expert < GROUP; expert += THREADS) {
        before += uvec2(counts.at[expert], DIVIDE_UP(counts.at[expert], the.runLength));
    }
    if (thread == 0) taken = 0;
    const uint first = uint(sumOfAll(before.x));
    const uint firstRun = uint(sumOfAll(before.y));

    WordsOut sorted = WordsOut(at(the.runs, 16 * the.mostRuns));
    for (uint choice = thread; choice < choices; choice += THREADS) {
        if (expertOf(choice) == GROUP) sorted.at[first + atomicAdd(taken, 1)] = choice;
    }
    // The last expert also marks the rest of the list as empty.
    const uint count = counts.at[GROUP];
    const uint runs = GROUP == the.experts - 1 ? the.mostRuns - firstRun : DIVIDE_UP(count, the.runLength);
    for (uint run = thread; run < runs; run += THREADS) {
        const uint done = min(run * the.runLength, count);
        WordQuadsOut(at(the.runs)).at[firstRun + run] = uvec4(GROUP, first + done, min(the.runLength, count - done), 0);
    }
}
