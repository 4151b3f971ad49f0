// Every weight format. A format is a specialisation constant, so a pipeline keeps only the code of its own.
#include "tiles.glsl"

#define INLINE
#define UNROLL [[unroll]]
#define OUT out
#define INOUT(Type) inout Type
#include "../formats/any_format.glsl"
