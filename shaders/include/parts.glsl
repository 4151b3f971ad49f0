// How attention shares out the slots that some queries see among at most `most` workgroups, in whole pages.
struct Parts {
    uint firstPage;
    uint pagesEach;
    uint count;
};

uint firstSlotSeenFrom(uint slot, uint window) { return window > 0 && slot >= window ? slot - window + 1 : 0; }

// All of a dispatch's tokens get the same answer.
Parts partsOf(uint firstSlot, uint tokens, uint visible, uint window, uint most) {
    const uint firstPage = firstSlotSeenFrom(firstSlot, window) / kPageSlots;
    const uint pages = DIVIDE_UP(max(firstSlot + tokens, visible), kPageSlots) - firstPage;
    const uint pagesEach = DIVIDE_UP(pages, most);
    return Parts(firstPage, pagesEach, DIVIDE_UP(pages, pagesEach));
}
