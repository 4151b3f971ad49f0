// The forms that activations take for a product, beside plain floats.
//
// Bytes: each 32 values are 32 signed codes, a float scale, and what each half of the codes adds up to.
const uint kGroupBytes = 48;
// Halves: a row is a float, padded to 16 bytes, and then its values over that float, so none overflows F16.
const uint kHalvesStart = 16;

void storeGroup(Pointer row, uint group, vec4 values[8]) {
    uint magnitude = 0;
    [[unroll]] for (uint i = 0; i < 8; ++i) magnitude = largestMagnitude(magnitude, values[i]);
    const float largest = uintBitsToFloat(magnitude);
    const float inverse = largest > 1e-30 ? 127 / largest : 0;
    WordQuadsOut target = WordQuadsOut(at(row, group * kGroupBytes));
    vec2 sums = vec2(0);
    [[unroll]] for (uint part = 0; part < 2; ++part) {
        uvec4 words;
        [[unroll]] for (uint i = 0; i < 4; ++i) {
            const vec4 codes = roundEven(values[4 * part + i] * inverse);
            const uvec4 bytes = uvec4(ivec4(codes)) & 255;
            words[i] = bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
            sums[part] += dot(codes, vec4(1));
        }
        target.at[part] = words;
    }
    target.at[2] = floatBitsToUint(largest * (1.0 / 127) * vec4(1, sums, sums.x + sums.y));
}
