// A cache's layout, as graph/cache_layout.h gives it.
const uint kPageSlots = 64;

uint cacheOffset(uint slot, uint head, uint heads, uint rowBytes, uint ringPages) {
    return ((slot / kPageSlots % ringPages * heads + head) * kPageSlots + slot % kPageSlots) * rowBytes;
}

// The batch's first slot is in memory, not among the arguments, so that one recording serves every token.
uint slotOf(Pointer firstSlot, uint row) { return Words(at(firstSlot)).at[0] + row; }
// That every row sees, whatever its own.
uint visibleSlots(Pointer firstSlot, bool seesAhead) { return seesAhead ? Words(at(firstSlot)).at[1] : 0; }
