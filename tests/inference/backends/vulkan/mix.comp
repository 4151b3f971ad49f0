#version 450
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_buffer_reference : require
#ifdef SUBGROUPS
#extension GL_KHR_shader_subgroup_shuffle : require
#endif

// target = 3 * target + source + ADDED, so that the order of dispatches shows. With SUBGROUPS, each subgroup's sources
// are taken backwards.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint SUBGROUP_SIZE = 1;
layout(constant_id = 1) const uint ADDED = 0;

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Arguments {
    uint firstGroup;
    uint padding;
    uvec2 source;
    uvec2 target;
};

void main() {
    const uint index = (firstGroup + gl_WorkGroupID.x) * 64 + gl_LocalInvocationID.x;
    uint value = Words(source).at[index];
#ifdef SUBGROUPS
    value = subgroupShuffleXor(value, SUBGROUP_SIZE - 1);
#endif
    Words(target).at[index] = 3 * Words(target).at[index] + value + ADDED;
}
