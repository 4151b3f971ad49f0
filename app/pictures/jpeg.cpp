// On libjpeg itself, since Qt's reader fills what is missing with grey and says nothing.
#include <array>
#include <cstdio>

#include "app/pictures/canvas.h"
#include "app/pictures/containers.h"

// After <cstdio>, and in this order.
#include <jpeglib.h>
//
#include <jerror.h>

namespace dray::app::pictures {
namespace {

class JpegReader {
public:
    JpegReader() {
        info_.err = jpeg_std_error(&errors_);
        info_.client_data = this;
        errors_.error_exit = onError;
        errors_.emit_message = onMessage;
        jpeg_create_decompress(&info_);
    }
    ~JpegReader() { jpeg_destroy_decompress(&info_); }
    JpegReader(const JpegReader&) = delete;
    JpegReader& operator=(const JpegReader&) = delete;

    Stored readHeader(const QByteArray& bytes) {
        jpeg_mem_src(&info_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
        jpeg_save_markers(&info_, JPEG_APP0 + 1, 0xFFFF);
        jpeg_read_header(&info_, TRUE);
        const Size size{static_cast<int>(info_.image_width), static_cast<int>(info_.image_height)};
        for (const auto* marker = info_.marker_list; marker != nullptr; marker = marker->next) {
            const std::string_view body(reinterpret_cast<const char*>(marker->data), marker->data_length);
            if (body.starts_with("Exif")) return {size, turnOfExif(body)};
        }
        return {size};
    }

    QImage readPixels(Turn turn, int shrink) {
        const bool cmyk = info_.num_components == 4;
        info_.out_color_space = cmyk ? JCS_CMYK : JCS_RGB;
        while (info_.scale_denom < 8 && static_cast<int>(info_.scale_denom) * 2 <= shrink) info_.scale_denom *= 2;
        // A file of one scan that lacks only its end marker is whole. With more scans, there is no telling.
        const bool needsEnd = jpeg_has_multiple_scans(&info_) != 0 || info_.arith_code != 0;
        jpeg_start_decompress(&info_);
        const Size size{static_cast<int>(info_.output_width), static_cast<int>(info_.output_height)};
        Canvas canvas({size, turn}, cmyk ? Canvas::Pixels::InvertedCmyk : Canvas::Pixels::Rgb);
        std::vector<uint8_t> row(static_cast<size_t>(size.width) * info_.output_components);
        for (uint8_t* start = row.data(); info_.output_scanline < info_.output_height;) {
            jpeg_read_scanlines(&info_, &start, 1);
            if (ended_ && needsEnd) failCutShort();
            canvas.addRow(start);
        }
        return canvas.image();
    }

private:
    // libjpeg expects never to return from here, and holds nothing that the destructor does not free.
    static void onError(j_common_ptr info) {
        if (static_cast<JpegReader*>(info->client_data)->ended_) failCutShort();
        std::array<char, JMSG_LENGTH_MAX> message{};
        info->err->format_message(info, message.data());
        const int code = info->err->msg_code;
        if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
        if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED || code == JERR_IMAGE_TOO_BIG) {
            fail(Fault::Unsupported, "is a kind of JPEG that Dray does not read ({}).", message.data());
        }
        failDamaged(message.data());
    }

    // Other warnings, such as of stray bytes between markers, cost no pixels.
    static void onMessage(j_common_ptr info, int /*level*/) {
        const int code = info->err->msg_code;
        if (code == JWRN_JPEG_EOF) static_cast<JpegReader*>(info->client_data)->ended_ = true;
        if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC) onError(info);
    }

    jpeg_decompress_struct info_{};
    jpeg_error_mgr errors_{};
    bool ended_ = false;
};

QImage decodeJpeg(const QByteArray& bytes, const Stored& stored, int shrink) {
    JpegReader reader;
    reader.readHeader(bytes);
    return reader.readPixels(stored.turn, shrink);
}

}  // namespace

const Codec kJpeg{[](const QByteArray& bytes) { return JpegReader().readHeader(bytes); }, decodeJpeg};

}  // namespace dray::app::pictures
