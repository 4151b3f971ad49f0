// Products of pieces with activations in bytes. The instruction is spelled out, for compilers that lack its extension.
#extension GL_EXT_spirv_intrinsics : require

spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4450)
int packedDot(int a, int b, spirv_literal int format);

ivec4 addDots(ivec4 sums, uvec4 codes[4], uvec4 x) {
    EACH_WORD {
        const ivec4 rows = ivec4(codes[i]);
        const int four = int(x[i]);
        sums += ivec4(packedDot(rows.x, four, 0), packedDot(rows.y, four, 0), packedDot(rows.z, four, 0),
                      packedDot(rows.w, four, 0));
    }
    return sums;
}

struct WeightGroup {
    uvec4 codes[2][4];
    vec4 scales[2];
    vec4 offsets[2];
};

// `totals` is the activations' scale, each piece's sum, and the sum of both.
vec4 addGroup(vec4 sums, uint format, WeightGroup weights, uvec4 first, uvec4 second, vec4 totals) {
    const ivec4 dots = addDots(ivec4(0), weights.codes[0], first);
    if (scalesEachPiece(format)) {
        const ivec4 laterDots = addDots(ivec4(0), weights.codes[1], second);
        sums += (vec4(dots) * weights.scales[0] + vec4(laterDots) * weights.scales[1]) * totals.x;
        return hasOffset(format) ? sums + weights.offsets[0] * totals.y + weights.offsets[1] * totals.z : sums;
    }
    sums += vec4(addDots(dots, weights.codes[1], second)) * weights.scales[0] * totals.x;
    return hasOffset(format) ? sums + weights.offsets[0] * totals.w : sums;
}
