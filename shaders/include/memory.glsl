// Memory is reached by address. No buffer exceeds 1 GiB, so offsets have 32 bits.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require

#define ARRAY(Name, Element, alignment, access) \
    layout(buffer_reference, std430, buffer_reference_align = alignment) access buffer Name { Element at[]; }

ARRAY(Shorts, uint16_t, 2, restrict readonly);
ARRAY(Words, uint, 4, restrict readonly);
ARRAY(WordPairs, uvec2, 8, restrict readonly);
ARRAY(WordQuads, uvec4, 16, restrict readonly);
ARRAY(Floats, float, 4, restrict readonly);
ARRAY(FloatQuads, vec4, 16, restrict readonly);
ARRAY(ShortsOut, uint16_t, 2, writeonly);
ARRAY(WordsOut, uint, 4, writeonly);
ARRAY(WordQuadsOut, uvec4, 16, writeonly);
ARRAY(FloatQuadsOut, vec4, 16, writeonly);
// An addend may be the output itself.
ARRAY(Results, float, 4, );

// An address among the push constants, where it needs no alignment.
struct Pointer {
    uint low;
    uint high;
};

bool exists(Pointer pointer) { return (pointer.low | pointer.high) != 0; }

Pointer advance(Pointer pointer, uint bytes) {
    uint carry;
    const uint low = uaddCarry(pointer.low, bytes, carry);
    return Pointer(low, pointer.high + carry);
}

uvec2 at(Pointer pointer) { return uvec2(pointer.low, pointer.high); }
uvec2 at(Pointer pointer, uint bytes) { return at(advance(pointer, bytes)); }

// A head's or an expert's matrix. An expert that is computed elsewhere has none.
Pointer matrixIn(Pointer table, uint index) {
    const uvec2 address = WordPairs(at(table)).at[index];
    return Pointer(address.x, address.y);
}

// One of some numbers, or `otherwise` if there are none. Then it reads `other`, because lavapipe makes a load that all
// threads share even in a branch that none takes.
float numberOr(float otherwise, Pointer numbers, uint offset, Pointer other) {
    const float number = Floats(exists(numbers) ? at(numbers, offset) : at(other)).at[0];
    return exists(numbers) ? number : otherwise;
}

float factorOf(Pointer factors, uint offset, Pointer other) { return numberOr(1, factors, offset, other); }

// Four floats of a row that is aligned, and padded with anything. Those from `width` on are zeros.
vec4 fourOf(Pointer row, uint first, uint width) {
    if (first >= width) return vec4(0);
    return mix(vec4(0), FloatQuads(at(row)).at[first / 4], lessThan(uvec4(0, 1, 2, 3), uvec4(width - first)));
}

#define DIVIDE_UP(value, unit) (((value) + (unit) - 1) / (unit))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))

// Every shader's push constants begin so, because the host may launch a dispatch in parts.
#define ARGUMENTS(members) \
    layout(push_constant) uniform Arguments { uint firstGroup; uint padding; members } the
#define GROUP (the.firstGroup + gl_WorkGroupID.x)
