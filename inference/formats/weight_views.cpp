#include "inference/formats/weight_views.h"

#include <algorithm>
#include <memory>

#include "inference/core/error.h"

namespace dray {
namespace {

Format formatOfTransposed(const Weight& weight) {
    if (weight.format == Format::F16) return Format::F16;
    const bool inBlocks = weight.shape[1] % infoOf(Format::Q8_0).blockValues == 0;
    return infoOf(weight.format).blockValues > 1 && inBlocks ? Format::Q8_0 : Format::F32;
}

// A view in F32 would hide from later checks that these cannot be read.
void requireNumbers(const Weight& weight) {
    if (const FormatInfo& info = infoOf(weight.format); info.decodeBlock == nullptr) {
        fail(Fault::Unsupported, "Tensor {} has the weight type {}, which Dray does not run.", weight.name, info.name);
    }
}

}  // namespace

Weight rowsOfEachBatch(const Weight& weight, int64_t batches, int64_t first, int64_t count) {
    Weight view{.name = weight.name, .shape = {weight.columns(), count, batches}, .format = weight.format};
    view.assemble =
        byBatch(view, count, [weight, first, period = weight.rows() / batches](int64_t batch, int64_t row, auto bytes) {
            weight.read(batch * period + first + row, bytes);
        });
    return view;
}

Weight stacked(const std::vector<Weight>& parts) {
    const Weight& first = parts.front();
    for (const Weight& part : parts) {
        if (part.shape != first.shape || part.format != first.format) {
            fail(Fault::BadFile, "Tensors {} and {} should have one shape and type, but differ.", first.name,
                 part.name);
        }
    }
    Weight view{.name = first.name, .shape = first.shape, .format = first.format};
    if (view.shape.empty()) view.shape = {1};
    view.shape.push_back(std::ssize(parts));
    view.assemble = byBatch(view, first.rows(),
                            [all = std::make_shared<const std::vector<Weight>>(parts)](
                                int64_t batch, int64_t row, auto bytes) { (*all)[batch].read(row, bytes); });
    return view;
}

Weight sideBySide(const Weight& weight, int64_t count) {
    const int64_t height = weight.rowsPerMatrix();
    Weight view{.name = weight.name,
                .shape = {weight.columns() * count, height, weight.rows() / height / count},
                .format = weight.format};
    view.assemble = byBatch(view, height, [=](int64_t batch, int64_t row, std::span<std::byte> bytes) {
        const int64_t size = weight.rowBytes();
        std::vector<std::byte> slice(bytes.size() / count);
        for (int64_t part = 0; part < count; ++part) {
            weight.read((batch * count + part) * height + row, slice);
            for (int64_t at = 0; at < std::ssize(slice); at += size) {
                std::copy_n(&slice[at], size, &bytes[at * count + part * size]);
            }
        }
    });
    return view;
}

Weight reordered(const Weight& weight, const std::function<int64_t(int64_t)>& origin) {
    const bool isVector = weight.shape.size() == 1 && infoOf(weight.format).blockValues == 1;
    const int64_t count = isVector ? weight.columns() : weight.rows();
    const auto checked = [=](int64_t index) {
        const int64_t from = origin(index);
        if (from < 0 || from >= count) fail(Fault::BadFile, "Tensor {} has an unexpected shape.", weight.name);
        return from;
    };
    Weight view{.name = weight.name, .shape = weight.shape, .format = weight.format};
    view.assemble = [=](int64_t row, std::span<std::byte> bytes) {
        const int64_t size = weight.bytes() / count;
        std::vector<std::byte> whole(isVector ? bytes.size() : 0);
        if (isVector) weight.read(0, whole);
        for (int64_t at = 0; at < std::ssize(bytes); at += size, ++row) {
            if (isVector) {
                std::copy_n(&whole[checked(row) * size], size, &bytes[at]);
            } else {
                weight.read(checked(row), bytes.subspan(at, size));
            }
        }
    };
    return view;
}

Weight mapped(const Weight& weight, const std::function<float(float)>& function) {
    requireNumbers(weight);
    Weight view{.name = weight.name, .shape = weight.shape};
    view.assemble = [weight, function, rowBytes = view.rowBytes()](int64_t row, std::span<std::byte> bytes) {
        std::vector<float> values = weight.readFloats(row, std::ssize(bytes) / rowBytes);
        std::ranges::transform(values, values.begin(), function);
        std::ranges::copy(std::as_bytes(std::span(values)), bytes.begin());
    };
    return view;
}

Weight everyOtherRow(const Weight& weight, int first) {
    if (weight.rowsPerMatrix() % 2 != 0 || weight.bytes() == 0) {
        fail(Fault::BadFile, "Tensor {} should have its rows in pairs.", weight.name);
    }
    Weight view{.name = weight.name, .shape = weight.shape, .format = weight.format};
    view.shape[1] /= 2;
    view.assemble = [=, size = weight.rowBytes()](int64_t row, std::span<std::byte> bytes) {
        std::vector<std::byte> both(2 * bytes.size());
        weight.read(2 * row, both);
        for (int64_t at = 0; at < std::ssize(bytes); at += size) {
            std::copy_n(&both[2 * at + first * size], size, &bytes[at]);
        }
    };
    return view;
}

Weight everyOtherColumn(const Weight& weight, int first) {
    if (weight.columns() % 2 != 0 || weight.bytes() == 0) {
        fail(Fault::BadFile, "Tensor {} should have its values in pairs.", weight.name);
    }
    requireNumbers(weight);
    Weight view{.name = weight.name, .shape = weight.shape};
    view.shape[0] /= 2;
    view.assemble = [=, rowBytes = view.rowBytes()](int64_t row, std::span<std::byte> bytes) {
        std::vector<float> values = weight.readFloats(row, std::ssize(bytes) / rowBytes);
        for (size_t at = 0; at < values.size() / 2; ++at) values[at] = values[2 * at + first];
        std::ranges::copy(std::as_bytes(std::span(values)).first(bytes.size()), bytes.begin());
    };
    return view;
}

Weight computed(int64_t width, const std::function<float(int64_t)>& valueAt) {
    const auto assemble = [=](int64_t /*row*/, std::span<std::byte> bytes) {
        std::vector<float> values(width);
        for (int64_t at = 0; at < width; ++at) values[at] = valueAt(at);
        std::ranges::copy(std::as_bytes(std::span(values)), bytes.begin());
    };
    return {.name = "constant", .shape = {width}, .assemble = assemble};
}

Weight filled(int64_t width, float value) {
    return computed(width, [value](int64_t /*index*/) { return value; });
}

Weight transposedShape(const Weight& weight) {
    Weight view{.shape = weight.shape, .format = formatOfTransposed(weight)};
    std::swap(view.shape[0], view.shape[1]);
    return view;
}

Weight transposed(const Weight& weight) {
    Weight view = transposedShape(weight);
    view.assemble =
        byBatch(view, weight.columns(), [weight, format = view.format](int64_t batch, int64_t row, auto bytes) {
            const int64_t height = weight.shape[1];
            const std::vector<float> matrix = weight.readFloats(batch * height, height);
            std::vector<float> column(height);
            for (int64_t at = 0; at < std::ssize(bytes); at += bytesOf(format, height), ++row) {
                for (int64_t i = 0; i < height; ++i) column[i] = matrix[i * weight.columns() + row];
                encode(format, column, &bytes[at]);
            }
        });
    return view;
}

Weight transposedInFile(const Weight& weight) {
    if (weight.shape.size() < 2 || weight.bytes() == 0) fail(Fault::BadFile, "Tensor {} is no matrix.", weight.name);
    if (weight.assemble || infoOf(weight.format).blockValues > 1) {
        fail(Fault::Unsupported,
             "Tensor {} is quantised along its other axis, which Dray does not read. Use the original or a GGUF file.",
             weight.name);
    }
    Weight view{.name = weight.name, .shape = weight.shape, .format = weight.format};
    std::swap(view.shape[0], view.shape[1]);
    // With each value as a row, only the columns that are asked for need be read.
    Weight values = weight;
    values.shape = {1, weight.columns() * weight.rows()};
    const int64_t width = weight.columns();
    const int64_t height = weight.rowsPerMatrix();
    view.assemble = byBatch(view, width, [=](int64_t batch, int64_t first, std::span<std::byte> bytes) {
        const int64_t size = values.rowBytes();
        std::vector<std::byte> piece(bytes.size() / height);
        for (int64_t row = 0; row < height; ++row) {
            values.read((batch * height + row) * width + first, piece);
            for (int64_t at = 0; at < std::ssize(piece); at += size) {
                std::copy_n(&piece[at], size, &bytes[at * height + row * size]);
            }
        }
    });
    return view;
}

}  // namespace dray
