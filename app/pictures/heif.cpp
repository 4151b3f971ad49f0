// HEIC and AVIF. libheif applies the file's own turns, and by the standard its EXIF only repeats those.
#include <libheif/heif.h>

#include <memory>

#include "app/pictures/canvas.h"

namespace dray::app::pictures {
namespace {

template <auto release>
struct HeifRelease {
    void operator()(auto* object) const { release(object); }
};

template <typename Object, auto release>
using HeifPointer = std::unique_ptr<Object, HeifRelease<release>>;

void checkHeif(const heif_error& error) {
    if (error.code == heif_error_Ok) return;
    if (error.subcode == heif_suberror_End_of_data) failCutShort();
    if (error.subcode == heif_suberror_Security_limit_exceeded) {
        fail(Fault::Unsupported, "is too large for libheif ({}).", error.message);
    }
    if (error.subcode == heif_suberror_Unsupported_codec || error.code == heif_error_Plugin_loading_error) {
        fail(Fault::Unsupported,
             "needs a decoder that this system's libheif lacks. On Ubuntu, install libheif-plugin-libde265 and "
             "libheif-plugin-dav1d.");
    }
    if (error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype) {
        fail(Fault::Unsupported, "is of a kind that libheif does not read ({}).", error.message);
    }
    failDamaged(error.message);
}

class HeifReader {
public:
    explicit HeifReader(const QByteArray& bytes) {
        [[maybe_unused]] static const heif_error plugins = heif_init(nullptr);
        context_.reset(heif_context_alloc());
        checkHeif(heif_context_read_from_memory_without_copy(context_.get(), bytes.data(), bytes.size(), nullptr));
        heif_image_handle* handle = nullptr;
        checkHeif(heif_context_get_primary_image_handle(context_.get(), &handle));
        handle_.reset(handle);
    }

    Size size() const {
        return {heif_image_handle_get_width(handle_.get()), heif_image_handle_get_height(handle_.get())};
    }

    QImage read() const {
        const bool alpha = heif_image_handle_has_alpha_channel(handle_.get()) != 0;
        const HeifPointer<heif_decoding_options, heif_decoding_options_free> options(heif_decoding_options_alloc());
        options->convert_hdr_to_8bit = 1;
        heif_image* decoded = nullptr;
        checkHeif(heif_decode_image(handle_.get(), &decoded, heif_colorspace_RGB,
                                    alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB, options.get()));
        const HeifPointer<heif_image, heif_image_release> image(decoded);

        int stride = 0;
        const uint8_t* row = heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
        const Size found{heif_image_get_width(decoded, heif_channel_interleaved),
                         heif_image_get_height(decoded, heif_channel_interleaved)};
        if (row == nullptr || found != size()) failDamaged("it is not of the size that its header gives");
        const bool premultiplied = heif_image_handle_is_premultiplied_alpha(handle_.get()) != 0;
        const auto withAlpha = premultiplied ? Canvas::Pixels::PremultipliedRgba : Canvas::Pixels::Rgba;
        Canvas canvas({found}, alpha ? withAlpha : Canvas::Pixels::Rgb);
        for (int y = 0; y < found.height; ++y, row += stride) canvas.addRow(row);
        return canvas.image();
    }

private:
    HeifPointer<heif_context, heif_context_free> context_;
    HeifPointer<heif_image_handle, heif_image_handle_release> handle_;
};

}  // namespace

const Codec kHeif{[](const QByteArray& bytes) { return Stored{HeifReader(bytes).size()}; },
                  [](const QByteArray& bytes, const Stored&, int) { return HeifReader(bytes).read(); }};

}  // namespace dray::app::pictures
