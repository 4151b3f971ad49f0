#pragma once

#include "inference/backends/cuda/kernels/threads.h"

// As much of GLSL's vectors as the decoders in shaders/formats use.
// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are GLSL's
namespace dray::cuda::glsl {

#define DRAY_EACH_COMPONENT(sign)                                        \
    friend INLINE Four operator sign(Four a, Four b) {                   \
        return {a.x sign b.x, a.y sign b.y, a.z sign b.z, a.w sign b.w}; \
    }                                                                    \
    friend INLINE Four& operator sign## = (Four & a, Four b) { return a = a sign b; }

template <typename T>
struct Four {
    Four() = default;
    INLINE Four(T all) : x(all), y(all), z(all), w(all) {}
    INLINE Four(T first, T second, T third, T fourth) : x(first), y(second), z(third), w(fourth) {}
    template <typename From>
    INLINE explicit Four(Four<From> other) : x(T(other.x)), y(T(other.y)), z(T(other.z)), w(T(other.w)) {}

    // Without an array, so that an index that varies does not push the vector out of its registers.
    INLINE T operator[](unsigned i) const { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }

    friend INLINE Four operator-(Four a) { return {-a.x, -a.y, -a.z, -a.w}; }
    DRAY_EACH_COMPONENT(+)
    DRAY_EACH_COMPONENT(-)
    DRAY_EACH_COMPONENT(*)
    DRAY_EACH_COMPONENT(&)
    DRAY_EACH_COMPONENT(|)
    DRAY_EACH_COMPONENT(^)
    DRAY_EACH_COMPONENT(<<)
    DRAY_EACH_COMPONENT(>>)

    T x, y, z, w;
};

#undef DRAY_EACH_COMPONENT

using uint = unsigned;
using bvec4 = Four<bool>;
using ivec4 = Four<int>;
using uvec4 = Four<uint>;
using vec4 = Four<float>;

template <typename T>
INLINE Four<T> mix(Four<T> a, Four<T> b, bvec4 second) {
    return {second.x ? b.x : a.x, second.y ? b.y : a.y, second.z ? b.z : a.z, second.w ? b.w : a.w};
}

INLINE bvec4 equal(uvec4 a, uvec4 b) { return {a.x == b.x, a.y == b.y, a.z == b.z, a.w == b.w}; }
INLINE ivec4 max(ivec4 a, ivec4 b) { return mix(a, b, {b.x > a.x, b.y > a.y, b.z > a.z, b.w > a.w}); }
INLINE ivec4 bitCount(uvec4 a) { return {__popc(a.x), __popc(a.y), __popc(a.z), __popc(a.w)}; }
INLINE ivec4 bitfieldExtract(ivec4 a, int first, int bits) {
    return ivec4(uvec4(a) << (32 - first - bits)) >> (32 - bits);
}

INLINE vec4 uintBitsToFloat(uvec4 a) {
    return {__uint_as_float(a.x), __uint_as_float(a.y), __uint_as_float(a.z), __uint_as_float(a.w)};
}
INLINE vec4 intBitsToFloat(ivec4 a) { return uintBitsToFloat(uvec4(a)); }

}  // namespace dray::cuda::glsl
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
