// WebP, GIF, BMP and TIFF. Each reader is told its format, so no other of Qt's plug-ins ever sees a file.
#include <tiffio.h>

#include <QImageReader>
#include <mutex>

#include "app/pictures/canvas.h"
#include "app/pictures/containers.h"
#include "app/pictures/decode.h"
#include "app/settings/quiet_qt.h"

namespace dray::app::pictures {
namespace {

// Qt's readers of GIF and BMP take the end of the file for the end of the picture. This tells when they met it.
// It is no QBuffer, whose bytes the newer reader of TIFF takes without a read.
class WatchedBuffer : public QIODevice {
public:
    QByteArray bytes;
    bool ranShort = false;
    bool ranDry = false;

    qint64 size() const override { return bytes.size(); }

    bool seek(qint64 position) override {
        ranShort = ranShort || position > size();
        return position >= 0 && position <= size() && QIODevice::seek(position);
    }

protected:
    qint64 readData(char* to, qint64 wanted) override {
        const auto given = static_cast<qint64>(viewOf(bytes).copy(to, wanted, pos()));
        ranShort = ranShort || given < wanted;
        ranDry = ranDry || (given == 0 && wanted > 0);
        return given;
    }

    qint64 writeData(const char*, qint64) override { return -1; }
};

void prepareQtReaders() {
    // In megabytes, for the deepest pixels. Dray has its own limit, on their number.
    QImageReader::setAllocationLimit(kMaxPicturePixels * 16 >> 20);
    // Under Qt's plug-in, libtiff would write to standard error, even about sound files.
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler(nullptr);
    quietenQt();
}

class QtReader {
public:
    explicit QtReader(const QByteArray& bytes) : format_(kindOf(viewOf(bytes)).format) {
        static std::once_flag prepared;
        std::call_once(prepared, prepareQtReaders);
        buffer_.bytes = bytes;
        buffer_.open(QIODevice::ReadOnly | QIODevice::Unbuffered);
        reader_.setDevice(&buffer_);
        reader_.setFormat(QByteArray::fromStdString(format_));
        reader_.setAutoDetectImageFormat(false);
        reader_.setAutoTransform(false);
        if (!QImageReader::supportedImageFormats().contains(reader_.format())) {
            fail(Fault::Unsupported, "needs Qt's plug-in for {}. Install qt6-image-formats-plugins.", format_);
        }
    }

    Stored inspect() {
        const Turn ofWebp = format_ == "webp" ? turnOfWebp(viewOf(buffer_.bytes)) : Turn();
        const QSize size = reader_.size();
        if (size.isEmpty()) buffer_.ranShort ? failCutShort() : failDamaged("its header cannot be read");
        return {{size.width(), size.height()}, format_ == "webp" ? ofWebp : reader_.transformation()};
    }

    QImage read(const Stored& stored) {
        const QImage image = reader_.read();
        // The others read in blocks, of which the last is short.
        if (format_ == "gif" ? buffer_.ranDry : format_ != "webp" && buffer_.ranShort) failCutShort();
        if (image.size() != QSize(stored.size.width, stored.size.height)) {
            fail(Fault::BadFile, "is damaged, or stores its pixels in a way that Dray does not read.");
        }

        constexpr int kRowsAtOnce = 64;
        const bool premultiplied = image.pixelFormat().premultiplied() == QPixelFormat::Premultiplied;
        Canvas canvas(stored, premultiplied ? Canvas::Pixels::PremultipliedRgba : Canvas::Pixels::Rgba);
        for (int top = 0; top < image.height(); top += kRowsAtOnce) {
            QImage rows = image.copy(0, top, image.width(), std::min(kRowsAtOnce, image.height() - top));
            rows.convertTo(premultiplied ? QImage::Format_RGBA8888_Premultiplied : QImage::Format_RGBA8888);
            if (rows.isNull()) throw std::bad_alloc();
            for (int y = 0; y < rows.height(); ++y) canvas.addRow(rows.constScanLine(y));
        }
        return canvas.image();
    }

private:
    std::string format_;
    WatchedBuffer buffer_;
    QImageReader reader_;
};

}  // namespace

const Codec kQtFormats{[](const QByteArray& bytes) { return QtReader(bytes).inspect(); },
                       [](const QByteArray& bytes, const Stored& stored, int) { return QtReader(bytes).read(stored); }};

}  // namespace dray::app::pictures
