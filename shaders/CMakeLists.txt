# Every shader, by the name that a Kernel gives. See cmake/shaders.cmake.
dray_shader_library(dray_shaders STATIC)

foreach(name adjust attention combine convolve delta_rule float_matmul gather integer_matmul merge_parts mix_experts
             norm_heads place_heads prepare route sort_choices)
    dray_shader(${name} ${name}.comp)
endforeach()
dray_shader(delta_rule_subgroups delta_rule.comp DEFINES SUBGROUPS)
dray_shader(cooperative_matmul cooperative_matmul.comp COOPERATIVE)

foreach(name gated_matvec matvec mixing_matvec)
    dray_shader(${name} ${name}.comp)
    dray_shader(${name}_subgroups ${name}.comp DEFINES SUBGROUPS)
    dray_shader(${name}_dot ${name}.comp DEFINES SUBGROUPS INTEGER_DOT)
endforeach()
