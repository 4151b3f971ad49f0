#pragma once

#include <volk.h>

#include <type_traits>
#include <vector>

namespace dray::vulkan {

// The process's instance, or the one with the validation layer. Null if there is no loader or no driver.
// They last as long as the process does, since drivers are apt to crash when they are unloaded.
VkInstance instance(bool validated);

// Adds `link` to the structures that follow `head`.
template <typename Head, typename Link>
void chain(Head& head, Link& link) {
    link.pNext = const_cast<void*>(static_cast<const void*>(head.pNext));
    head.pNext = &link;
}

// All that a function of the form f(arguments..., &count, items) lists, or nothing if it fails.
template <typename Item, typename Function, typename... Arguments>
std::vector<Item> listOf(const Item& blank, Function function, Arguments... arguments) {
    uint32_t count = 0;
    function(arguments..., &count, nullptr);
    std::vector<Item> items(count, blank);
    if (count == 0) return items;
    if constexpr (std::is_void_v<decltype(function(arguments..., &count, nullptr))>) {
        function(arguments..., &count, items.data());
    } else if (function(arguments..., &count, items.data()) < VK_SUCCESS) {
        count = 0;
    }
    items.resize(count);
    return items;
}

}  // namespace dray::vulkan
