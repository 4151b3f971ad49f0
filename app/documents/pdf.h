#pragma once

#include <string>
#include <string_view>

namespace dray::app {

// The program dray-pdf takes a PDF on standard input and prints each page's text, followed by this.
constexpr char kPageEnd = '\f';
enum class PdfStatus { Read, Damaged = 10, Locked, Protected, TooLong };

// Several pages each get a heading, which also says if nothing could be read there. Throws Error.
std::string readPdf(std::string_view bytes, const std::string& name);

}  // namespace dray::app
