#version 460
#extension GL_GOOGLE_include_directive : require
// A token's choice of experts, as host/route.cpp makes it. Whatever the logits hold, they exist and differ.
#include "include/memory.glsl"
#include "include/numbers.glsl"

const uint THREADS = 128;
layout(local_size_x = THREADS) in;
#include "include/reduce.glsl"

layout(constant_id = 1) const uint EXPERTS = 1;
layout(constant_id = 2) const uint USED = 1;
layout(constant_id = 3) const uint GROUPS = 1;
layout(constant_id = 4) const uint GROUPS_USED = 1;
layout(constant_id = 5) const bool SIGMOID = false;
layout(constant_id = 6) const bool RENORMALISES = false;
layout(constant_id = 7) const float CAP = 0;
layout(constant_id = 8) const float SCALE = 1;

// Each expert's merit and then each group's, as ordered integers. They are not in shared memory, which has a limit.
ARRAY(Merits, uint, 4, coherent);
ARGUMENTS(Pointer logits; uint logitsStride; Pointer bias; Pointer merits; Pointer target; uint targetStride;);

const uint GROUP_SIZE = EXPERTS / GROUPS;
const uint kExcluded = 0;

// These take turns, so that a round need not wait for the last to be cleared.
shared uint bestMerit[2];
shared uint bestExpert[2];

float peak = 0;
float total = 1;

float logitOf(uint expert) { return capped(Floats(at(the.logits, GROUP * the.logitsStride)).at[expert], CAP); }

float scoreOf(uint expert) { return SIGMOID ? 1 / (1 + exp(-logitOf(expert))) : exp(logitOf(expert) - peak) / total; }

#define EACH_OWN(name, count) for (uint name = gl_LocalInvocationID.x; name < count; name += THREADS)

void share() {
    memoryBarrierBuffer();
    barrier();
}

void excludeWorseGroups(Merits merits) {
    share();
    EACH_OWN(group, GROUPS) {
        uvec2 best = uvec2(kExcluded);
        for (uint i = 0; i < GROUP_SIZE; ++i) {
            const uint merit = merits.at[group * GROUP_SIZE + i];
            best = uvec2(max(best.x, merit), max(best.y, min(best.x, merit)));
        }
        const bool both = exists(the.bias) && GROUP_SIZE > 1;
        merits.at[EXPERTS + group] = both ? toOrdered(fromOrdered(best.x) + fromOrdered(best.y)) : best.x;
    }
    share();
    EACH_OWN(expert, EXPERTS) {
        const uint group = expert / GROUP_SIZE;
        const uint own = merits.at[EXPERTS + group];
        uint better = 0;
        for (uint other = 0; other < GROUPS; ++other) {
            const uint merit = merits.at[EXPERTS + other];
            if (merit > own || merit == own && other < group) ++better;
        }
        if (better >= GROUPS_USED) merits.at[expert] = kExcluded;
    }
}

// The merit and the number of this thread's best expert. The lower number wins a tie.
uvec2 ownBest(Merits merits) {
    uvec2 best = uvec2(kExcluded, EXPERTS);
    EACH_OWN(expert, EXPERTS) {
        const uint merit = merits.at[expert];
        if (merit > best.x) best = uvec2(merit, expert);
    }
    return best;
}

void main() {
    const uint thread = gl_LocalInvocationID.x;
    if (!SIGMOID) {
        uint largest = 0;
        EACH_OWN(expert, EXPERTS) largest = max(largest, toOrdered(logitOf(expert)));
        peak = fromOrdered(largestOfAll(largest));
        float sum = 0;
        EACH_OWN(expert, EXPERTS) sum += exp(logitOf(expert) - peak);
        total = sumOfAll(sum);
    }
    Merits merits = Merits(at(the.merits, 4 * GROUP * (EXPERTS + GROUPS)));
    EACH_OWN(expert, EXPERTS) {
        const float merit = scoreOf(expert) + (exists(the.bias) ? Floats(at(the.bias)).at[expert] : 0);
        merits.at[expert] = toOrdered((floatBitsToUint(merit) & 0x7F800000u) == 0x7F800000u ? -kLargestFloat : merit);
    }
    if (GROUPS > 1) excludeWorseGroups(merits);

    Results target = Results(at(the.target, GROUP * the.targetStride));
    uvec2 best = ownBest(merits);
    if (thread == 0) bestMerit[0] = kExcluded;
    barrier();
    for (uint choice = 0; choice < USED; ++choice) {
        const uint turn = choice % 2;
        atomicMax(bestMerit[turn], best.x);
        if (thread == 0) bestExpert[turn] = EXPERTS;
        barrier();
        if (best.x == bestMerit[turn]) atomicMin(bestExpert[turn], best.y);
        if (thread == 0) bestMerit[1 - turn] = kExcluded;
        barrier();
        const uint winner = bestExpert[turn];
        if (thread == choice % THREADS) target.at[choice] = winner;
        if (best.y == winner) {
            merits.at[winner] = kExcluded;
            best = ownBest(merits);
        }
    }

    float sum = 0;
    EACH_OWN(choice, USED) sum += scoreOf(uint(target.at[choice]));
    const float divisor = RENORMALISES ? sumOfAll(sum) + 1e-20 : 1;
    EACH_OWN(choice, USED) target.at[USED + choice] = scoreOf(uint(target.at[choice])) / divisor * SCALE;
}
