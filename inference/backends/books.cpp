#include "inference/backends/books.h"

#include <algorithm>
#include <map>
#include <vector>

#include "inference/quant/code_books.h"

namespace dray {
namespace {

constexpr uint32_t kStartUnit = 16;  // words

struct Shelf {
    struct Book {
        uint32_t start = 0;
        uint32_t words = 0;
    };

    Shelf() {
        put({Format::IQ1_S, Format::IQ1_M}, kIq1Book);
        put({Format::IQ2_XXS}, magnitudesOf(kIq2XxsBook, kIq2Levels, 2));
        put({Format::IQ2_XS}, magnitudesOf(kIq2XsBook, kIq2Levels, 2));
        put({Format::IQ2_S}, magnitudesOf(kIq2SBook, kIq2Levels, 2));
        put({Format::IQ3_XXS}, magnitudesOf(kIq3XxsBook, kIq3XxsLevels, 1));
        put({Format::IQ3_S}, magnitudesOf(kIq3SBook, kIq3SLevels, 1));
        put({Format::IQ4_NL, Format::IQ4_XS}, oneToAWord(kIq4Values));
        put({Format::MXFP4, Format::NVFP4}, oneToAWord(kFp4TwiceValues));
    }

    // A byte for each weight, in place of its level.
    static std::vector<uint32_t> magnitudesOf(std::span<const uint32_t> entries, const int8_t* levels, int wordsEach) {
        std::vector<uint32_t> result;
        for (const uint32_t entry : entries) {
            for (int nibble = 0; nibble < wordsEach; ++nibble) {
                uint32_t word = 0;
                for (int i = 0; i < 32; i += 8)
                    word |= static_cast<uint32_t>(levels[entry >> (i + 4 * nibble) & 7]) << i;
                result.push_back(word);
            }
        }
        return result;
    }

    static std::vector<uint32_t> oneToAWord(std::span<const int8_t> values) {
        std::vector<uint32_t> result;
        for (const int8_t value : values) result.push_back(static_cast<uint8_t>(value));
        return result;
    }

    void put(std::initializer_list<Format> formats, std::span<const uint32_t> book) {
        for (const Format format : formats) {
            byFormat[format] = {static_cast<uint32_t>(words.size()), static_cast<uint32_t>(book.size())};
        }
        words.insert(words.end(), book.begin(), book.end());
    }

    Book bookOf(Format format) const { return byFormat.contains(format) ? byFormat.at(format) : Book{}; }

    std::vector<uint32_t> words;
    std::map<Format, Book> byFormat;
};

const Shelf& shelf() {
    static const Shelf kShelf;
    return kShelf;
}

}  // namespace

std::span<const uint32_t> books() { return shelf().words; }

uint32_t bookWordsOf(Format format) { return std::max(shelf().bookOf(format).words, 1U); }

uint64_t bookOffsetOf(Format format) { return shelf().bookOf(format).start * sizeof(uint32_t); }

uint32_t codeOf(Format format) {
    const Shelf::Book book = shelf().bookOf(format);
    return std::min(static_cast<uint32_t>(format), 255U) | book.words << 8 | book.start / kStartUnit << 20;
}

}  // namespace dray
