#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace dray::test {

// A PDF with a line of Windows-1252 text on each page. `trailer` adds to the trailer's dictionary.
inline std::string tinyPdf(const std::vector<std::string>& pages, const std::string& trailer = {}) {
    std::vector<std::string> objects = {"<</Type/Catalog/Pages 2 0 R>>", "",
                                        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"};
    std::string kids;
    for (const std::string& text : pages) {
        const std::string drawing = text.empty() ? "9 9 90 90 re f" : "BT /F 12 Tf 20 700 Td (" + text + ") Tj ET";
        objects.push_back(fmt::format("<</Length {}>>\nstream\n{}\nendstream", drawing.size(), drawing));
        objects.push_back(fmt::format(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents {} 0 R>>",
            objects.size()));
        kids += fmt::format("{} 0 R ", objects.size());
    }
    objects[1] = fmt::format("<</Type/Pages/Kids[{}]/Count {}>>", kids, pages.size());
    std::string file = "%PDF-1.4\n";
    std::string table = fmt::format("xref\n0 {}\n0000000000 65535 f \n", objects.size() + 1);
    for (size_t index = 0; index < objects.size(); ++index) {
        table += fmt::format("{:010} 00000 n \n", file.size());
        file += fmt::format("{} 0 obj\n{}\nendobj\n", index + 1, objects[index]);
    }
    return fmt::format("{}{}trailer\n<</Size {}/Root 1 0 R{}>>\nstartxref\n{}\n%%EOF\n", file, table,
                       objects.size() + 1, trailer, file.size());
}

}  // namespace dray::test

#ifdef DRAY_WITHOUT_PDF
#define DRAY_NEEDS_PDF() QSKIP("This build's Qt has no PDF module.")
#else
#define DRAY_NEEDS_PDF()
#endif
