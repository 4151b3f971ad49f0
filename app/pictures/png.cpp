// On libpng itself, which gives a row at a time: Qt's reader would hold up to eight more bytes a pixel.
#include <png.h>

#include <algorithm>

#include "app/pictures/canvas.h"
#include "app/pictures/containers.h"

namespace dray::app::pictures {
namespace {

class PngReader {
public:
    explicit PngReader(std::string_view bytes)
        : unread_(bytes),
          png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, onError, [](png_structp, const char*) {})),
          info_(png_create_info_struct(png_)) {}
    ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
    PngReader(const PngReader&) = delete;
    PngReader& operator=(const PngReader&) = delete;

    QImage read(const Stored& stored) {
        if (info_ == nullptr) throw std::bad_alloc();
        png_set_read_fn(png_, this, onRead);
        png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // skips all that holds no pixels
        png_read_info(png_, info_);
        png_set_expand(png_);
        png_set_strip_16(png_);
        png_set_gray_to_rgb(png_);
        const int passes = png_set_interlace_handling(png_);
        png_read_update_info(png_, info_);

        Canvas canvas(stored, png_get_channels(png_, info_) == 4 ? Canvas::Pixels::Rgba : Canvas::Pixels::Rgb);
        // The passes of an interlaced picture each fill in some of every row.
        const size_t rowBytes = png_get_rowbytes(png_, info_);
        const size_t stride = passes > 1 ? rowBytes : 0;
        const auto rows = std::make_unique_for_overwrite<uint8_t[]>(rowBytes + stride * (stored.size.height - 1));
        for (int pass = 1; pass <= passes; ++pass) {
            for (int y = 0; y < stored.size.height; ++y) {
                png_read_row(png_, &rows[y * stride], nullptr);
                if (pass == passes) canvas.addRow(&rows[y * stride]);
            }
        }
        return canvas.image();
    }

private:
    static void onError(png_structp /*png*/, const char* message) { failDamaged(message); }

    static void onRead(png_structp png, uint8_t* to, size_t count) {
        std::string_view& unread = static_cast<PngReader*>(png_get_io_ptr(png))->unread_;
        if (count > unread.size()) failCutShort();
        std::copy_n(unread.begin(), count, to);
        unread.remove_prefix(count);
    }

    std::string_view unread_;
    png_structp png_;
    png_infop info_;
};

}  // namespace

const Codec kPng{
    [](const QByteArray& bytes) { return inspectPngChunks(viewOf(bytes)); },
    [](const QByteArray& bytes, const Stored& stored, int) { return PngReader(viewOf(bytes)).read(stored); }};

}  // namespace dray::app::pictures
