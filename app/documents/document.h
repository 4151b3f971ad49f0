#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace dray::app {

constexpr size_t kMaxDocumentBytes = size_t{100} << 20;     // of a PDF
constexpr size_t kMaxDocumentTextBytes = size_t{16} << 20;  // of text, which is more than any context holds

// The text of a text file, source file or PDF, as UTF-8 with \n for line ends. The bytes decide what it is, and `name`
// is for messages. Throws an Error that names the cause. A PDF can take seconds; any thread may call it.
std::string readDocument(std::string_view bytes, const std::string& name);

// The bytes of a file, for readDocument. One that is too long, or plainly no document, is refused unread.
std::string readDocumentFile(const std::filesystem::path& path);

// A document as it goes into a prompt, ahead of what its message says. It ends with an empty line.
inline std::string withDocument(std::string_view name, std::string_view text) {
    std::string title(name);
    std::ranges::replace_if(title, [](unsigned char c) { return c < ' '; }, ' ');
    // The fence is longer than any run of backticks inside it, so that nothing in the text can close it.
    size_t longest = 2;
    size_t run = 0;
    for (const char c : text) {
        run = c == '`' ? run + 1 : 0;
        longest = std::max(longest, run);
    }
    const std::string fence(longest + 1, '`');
    std::string framed = "Attached file: " + title + "\n" + fence + "\n";
    framed += text;
    if (!text.ends_with('\n')) framed += '\n';
    return framed + fence + "\n\n";
}

}  // namespace dray::app
