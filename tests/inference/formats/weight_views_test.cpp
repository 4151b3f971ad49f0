// Views, against their definitions value by value, for any shape and any run of rows.

#include "inference/formats/weight_views.h"

#include <cstring>
#include <random>

#include "inference/formats/packed_weights.h"
#include "tests/support/numbers.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace weight_views_test {

using namespace dray;
using namespace dray::test;

namespace {

int64_t between(int64_t low, int64_t high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

// A weight in memory, which counts the bytes that are read from it.
template <typename T>
struct Stored {
    template <typename Next>
    Stored(std::vector<int64_t> shape, Format format, Next next) : weight{"stored", std::move(shape), format} {
        values.resize(weight.rows() * weight.columns());
        for (T& value : values) value = static_cast<T>(next());
        weight.assemble = [all = values, total = bytesRead, size = weight.rowBytes()](int64_t row, auto bytes) {
            RC_ASSERT(row * size + bytes.size() <= all.size() * sizeof(T));
            std::memcpy(bytes.data(), std::as_bytes(std::span(all)).data() + row * size, bytes.size());
            *total += std::ssize(bytes);
        };
    }

    T at(int64_t column, int64_t row) const { return values.at(row * weight.columns() + column); }

    Weight weight;
    std::vector<T> values;
    std::shared_ptr<int64_t> bytesRead = std::make_shared<int64_t>(0);
};

Stored<float> counting(const std::vector<int64_t>& shape, int first = 0) {
    return {shape, Format::F32, [&] { return first++; }};
}

// Reads some rows of the view, and gives their number.
template <typename Definition>
int64_t checkSomeRows(const Weight& view, Definition valueAt) {
    const int64_t first = between(0, view.rows() - 1);
    const int64_t count = between(1, view.rows() - first);
    Floats expected;
    for (int64_t row = first; row < first + count; ++row) {
        for (int64_t column = 0; column < view.columns(); ++column) expected.push_back(valueAt(column, row));
    }
    RC_ASSERT(largestDifference(view.readFloats(first, count), expected) == 0);
    return count;
}

Floats int4RowWithScale(float scale) {
    const Stored<uint32_t> words({4, 1}, Format::I32, [] { return 0; });
    const Stored<float> scales({1, 1}, Format::F32, [=] { return scale; });
    return fromPackedInt4(words.weight, scales.weight, 32).readFloats();
}

}  // namespace

class WeightViewsTest : public QObject {
    Q_OBJECT

    std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a test must repeat

private slots:
    void stacks() {
        QVERIFY(holds([] {
            const int64_t columns = between(1, 5);
            const int64_t height = between(1, 5);
            std::vector<Weight> parts(between(1, 5));
            for (size_t part = 0; part < parts.size(); ++part) {
                parts[part] = counting({columns, height}, 1000 * static_cast<int>(part)).weight;
            }
            checkSomeRows(stacked(parts), [&](int64_t column, int64_t row) {
                const int64_t value = row / height * 1000 + row % height * columns + column;
                return static_cast<float>(value);
            });
        }));
    }

    void takesRowsOfEachBatch() {
        QVERIFY(holds([] {
            const int64_t height = between(1, 6);
            const int64_t batches = between(1, 4);
            const int64_t first = between(0, height - 1);
            const int64_t count = between(1, height - first);
            const auto stored = counting({between(1, 5), height * batches});
            const int64_t rows =
                checkSomeRows(rowsOfEachBatch(stored.weight, batches, first, count), [&](int64_t column, int64_t row) {
                    return stored.at(column, row / count * height + first + row % count);
                });
            RC_ASSERT(*stored.bytesRead == rows * stored.weight.rowBytes());
        }));
    }

    void joinsSideBySide() {
        QVERIFY(holds([] {
            const int64_t width = between(1, 5);
            const int64_t height = between(1, 5);
            const int64_t slices = between(1, 8);
            const auto stored = counting({width, height, slices, between(1, 3)});
            const Weight view = sideBySide(stored.weight, slices);
            RC_ASSERT(view.bytes() == stored.weight.bytes());
            const int64_t rows = checkSomeRows(view, [&](int64_t column, int64_t row) {
                return stored.at(column % width, (row / height * slices + column / width) * height + row % height);
            });
            RC_ASSERT(*stored.bytesRead == rows * view.rowBytes());
        }));
    }

    void transposes() {
        QVERIFY(holds([] {
            const int64_t width = between(1, 6);
            const int64_t height = between(1, 6);
            const auto stored = counting({width, height, between(1, 3)});
            checkSomeRows(transposed(stored.weight), [&](int64_t column, int64_t row) {
                return stored.at(row % width, row / width * height + column);
            });
        }));
    }

    void scalesFp8WithoutLoss() {
        QVERIFY(holds([&] {
            const int64_t columns = *rc::gen::element<int64_t>(5, 128, 200, 256, 384);
            const int64_t width = *rc::gen::element<int64_t>(3, 64, 128, 256);
            const int64_t rows = between(1, 9);
            const int64_t height = between(1, 5);
            const int64_t matrices = between(1, 3);
            const int64_t down = (rows + height - 1) / height;
            // With bit 3 clear, no byte is a NaN.
            const Stored<uint8_t> values({columns, rows, matrices}, Format::F8_E4M3, [&] { return random_() & 0xF7; });
            const Stored<float> scales({(columns + width - 1) / width, down, matrices}, Format::F32,
                                       [&] { return std::uniform_real_distribution(1e-5, 1e-2)(random_); });
            const Floats unscaled = values.weight.readFloats();
            *values.bytesRead = 0;
            const Weight view = fromScaledFp8(values.weight, scales.weight, height, width);
            RC_ASSERT((view.format == Format::F8_BLOCK) == (columns % 128 == 0 && width >= 128));
            const int64_t count = checkSomeRows(view, [&](int64_t column, int64_t row) {
                return unscaled[row * columns + column] *
                       scales.at(column / width, row / rows * down + row % rows / height);
            });
            RC_ASSERT(*values.bytesRead == count * columns);
        }));
    }

    void reordersInt4WithoutLoss() {
        QVERIFY(holds([&] {
            const int64_t columns = 32 * between(1, 7);
            const int64_t group = 32 * between(1, 4);
            const int64_t rows = between(1, 6);
            const Stored<uint32_t> words({columns / 8, rows}, Format::I32, [&] { return random_(); });
            // Any BF16 number from 2^-17 up that F16 reaches.
            const Stored<float> scales({(columns + group - 1) / group, rows}, Format::F32, [&] {
                const auto digits = static_cast<float>(128 + random_() % 128);
                return std::ldexp(random_() % 2 == 0 ? digits : -digits, static_cast<int>(random_() % 33) - 24);
            });
            const int64_t count =
                checkSomeRows(fromPackedInt4(words.weight, scales.weight, group), [&](int64_t column, int64_t row) {
                    const auto level = static_cast<float>(words.at(column / 8, row) >> 4 * (column % 8) & 15);
                    return (level - 8) * scales.at(column / group, row);
                });
            RC_ASSERT(*words.bytesRead == count * columns / 2);
        }));
    }

    void roundsOnlyTinyInt4Scales() {
        for (const float scale : {0.0F, 1e-30F, 0x1.8p-24F, 0x1.FEp-18F}) {
            QVERIFY(largestDifference(int4RowWithScale(scale), Floats(32, -8 * scale)) <= 0x1p-22);
        }
        for (const float scale : {0.1F, 65536.0F, INFINITY, NAN}) {
            DRAY_VERIFY_ERROR(int4RowWithScale(scale), "Tensor stored holds the scale");
        }
    }
};

QTEST_APPLESS_MAIN(WeightViewsTest)

}  // namespace weight_views_test

#include "weight_views_test.moc"
