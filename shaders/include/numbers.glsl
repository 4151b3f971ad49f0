// Functions of single numbers.

// Lower than any score, and finite, so that no difference of two is NaN.
const float kNothingSeen = -1e30;

// The built-in one overflows to NaN on some drivers.
vec4 safeTanh(vec4 x) { return 1 - 2 / (exp(2 * x) + 1); }

float capped(float x, float cap) { return cap > 0 ? cap * safeTanh(vec4(x / cap)).x : x; }

// The built-in one may turn NaN into a bound, and so hide it.
vec4 heldBetween(vec4 x, float least, float most) {
    const vec4 raised = mix(x, vec4(least), lessThan(x, vec4(least)));
    return mix(raised, vec4(most), greaterThan(raised, vec4(most)));
}

const float kLargestFloat = 3.4028234e38;

// The values of dray::Activation.
const uint kSilu = 0, kGeluErf = 1, kGeluTanh = 2, kSigmoid = 3, kClampedSwish = 4;

vec4 activate(uint activation, vec4 x) {
    if (activation == kSilu) return x / (1 + exp(-x));
    if (activation == kSigmoid) return 1 / (1 + exp(-x));
    if (activation == kClampedSwish) {
        const vec4 held = heldBetween(x, -kLargestFloat, 7);
        return held / (1 + exp(-1.702 * held));
    }
    if (activation == kGeluTanh) return x / (1 + exp(-1.5957691216 * (x + 0.044715 * x * x * x)));
    // Abramowitz and Stegun's formula 7.1.26 for erfc, good to 1.5e-7.
    const vec4 t = 1 / (1 + 0.3275911 * 0.7071067812 * abs(x));
    const vec4 series =
        t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    const vec4 tail = 0.5 * series * exp(-0.5 * x * x);
    return x * mix(1 - tail, tail, lessThan(x, vec4(0)));
}

vec4 gated(uint activation, vec4 gate, vec4 up) {
    return activate(activation, gate) * (activation == kClampedSwish ? 1 + heldBetween(up, -7, 7) : up);
}

// Compared as integers, NaN is the largest magnitude, so it reaches a scale and is noticed.
uint largestMagnitude(uint soFar, vec4 values) {
    const uvec4 bits = floatBitsToUint(values) & 0x7FFFFFFFu;
    return max(soFar, max(max(bits.x, bits.y), max(bits.z, bits.w)));
}

// Integers in the order of the floats, for atomic operations.
uint toOrdered(float value) {
    const uint bits = floatBitsToUint(value);
    return bits >= 0x80000000u ? ~bits : bits | 0x80000000u;
}

float fromOrdered(uint key) { return uintBitsToFloat(key >= 0x80000000u ? key & 0x7FFFFFFFu : ~key); }

// As floatToHalf of quant/half.h. The built-in conversion may truncate, and does not clamp.
uint toHalf(float value) {
    const uint sign = floatBitsToUint(value) >> 16 & 0x8000u;
    const uint bits = floatBitsToUint(value) & 0x7FFFFFFFu;
    if (bits > 0x7F800000u) return sign | 0x7E00u;
    if (abs(value) >= 65504) return sign | 0x7BFFu;
    if (bits < 113u << 23) return sign | uint(roundEven(abs(value) * 16777216));
    return sign | (bits - (112u << 23) + 0xFFFu + (bits >> 13 & 1)) >> 13;
}
