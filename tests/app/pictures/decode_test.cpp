#include "app/pictures/decode.h"

#include <sys/stat.h>

#include <QBuffer>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QtEndian>

#include "app/pictures/containers.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace decode_test {

using namespace dray;
using namespace dray::app;
using namespace dray::test;
using namespace std::string_literals;

namespace {

QByteArray fixture(const QString& name) { return readPictureFile(dataPath("pictures") / name.toStdString()); }

QJsonObject pillows() { return QJsonDocument::fromJson(readFile(dataPath("pictures/expected.json")).c_str()).object(); }

QByteArray pixelsOf(const Picture& picture) {
    QByteArray pixels;
    for (int y = 0; y < picture.size.height; ++y) {
        pixels.append(reinterpret_cast<const char*>(picture.row(y)), picture.size.width * 3);
    }
    return pixels;
}

// Versions of libheif round YCbCr differently, and Qt rounds 16 bits to 8 where Pillow cuts them.
int toleranceFor(const QString& name) {
    if (name.endsWith(".heic") || name.endsWith(".avif")) return 2;
    return name == "grey-16.tif" || name == "cmyk.tif" ? 1 : 0;
}

QByteArray asPng(const QImage& image) {
    QBuffer buffer;
    image.save(&buffer, "png");
    return buffer.data();
}

QByteArray pngClaiming(uint32_t width, uint32_t height) {
    QByteArray bytes = fixture("dot.png");
    qToBigEndian(width, bytes.data() + 16);
    qToBigEndian(height, bytes.data() + 20);
    return bytes;
}

// A TIFF structure whose entries each hold one short.
std::string tiffWith(const std::map<uint16_t, uint16_t>& tags, bool little, uint8_t gap = 0) {
    std::string bytes = little ? "II" : "MM";
    const auto put = [&](size_t value, int count) {
        for (int at = 0; at < count; ++at) bytes += static_cast<char>(value >> 8 * (little ? at : count - 1 - at));
    };
    put(42, 2);
    put(8 + gap, 4);
    bytes.append(gap, '\xFF');
    put(tags.size(), 2);
    for (const auto& [tag, value] : tags) {
        for (const auto& [field, count] : {std::pair<int, int>{tag, 2}, {3, 2}, {1, 4}, {value, 2}, {0, 2}})
            put(field, count);
    }
    return bytes;
}

}  // namespace

class DecodeTest : public QObject {
    Q_OBJECT

private slots:
    void seesWhatPillowSees_data() {
        QTest::addColumn<QString>("name");
        for (const QString& name : pillows().keys()) QTest::newRow(qPrintable(name)) << name;
    }

    void seesWhatPillowSees() {
        QFETCH(QString, name);
        const QJsonObject expected = pillows()[name].toObject();
        const Size size{expected["size"][0].toInt(), expected["size"][1].toInt()};
        const QByteArray bytes = fixture(name);
        QVERIFY(looksLikePicture(bytes.left(64)));
        const PictureHeader header = inspectPicture(bytes, "x");
        QCOMPARE(header.format, expected["format"].toString().toStdString());
        QCOMPARE(header.size, size);

        const Picture picture = decodePicture(bytes, "x");
        QCOMPARE(picture.size, size);
        const QByteArray pixels = pixelsOf(picture);
        const QByteArray wanted = qUncompress(QByteArray::fromBase64(expected["pixels"].toString().toLatin1()));
        int worst = 0;
        for (qsizetype at = 0; at < pixels.size(); ++at) {
            worst = std::max(worst, std::abs(static_cast<uint8_t>(pixels[at]) - static_cast<uint8_t>(wanted[at])));
        }
        QVERIFY2(worst <= toleranceFor(name), qPrintable(QString::number(worst)));
    }

    void thumbnailsAreUprightAndNeverEnlarged() {
        for (int turn = 1; turn <= 8; ++turn) {
            const QByteArray bytes = fixture(QString("turned-%1.jpg").arg(turn));
            const QImage whole = decodeImage(bytes, "x", {500, 500});
            const QImage small = decodeImage(bytes, "x", {14, 14});
            QCOMPARE(whole.size(), turn < 5 ? QSize(64, 32) : QSize(32, 64));
            QCOMPARE(small.size(), turn < 5 ? QSize(14, 7) : QSize(7, 14));
            constexpr QRgb kHighBits = 0x808080;
            QCOMPARE(small.pixel(0, 0) & kHighBits, whole.pixel(0, 0) & kHighBits);
        }
        QImage strip(4000, 2, QImage::Format_RGB888);
        strip.fill(Qt::red);
        QCOMPARE(decodePicture(asPng(strip), "x").size, Size(4000, 2));
        QCOMPARE(decodeImage(asPng(strip), "x", {100, 100}).size(), QSize(100, 1));
    }

    void judgesTheSizeFromTheHeader() {
        for (const Size size : {Size(16320, 12240), Size(12288, 16384), Size(14000, 14000), Size(1080, 100'000)}) {
            QCOMPARE(inspectPicture(pngClaiming(size.width, size.height), "x").size, size);
        }
        DRAY_VERIFY_ERROR(decodePicture(pngClaiming(16384, 12289), "big.png"), "big.png is 16384 x 12289 pixels");
        DRAY_VERIFY_ERROR(decodePicture(pngClaiming(UINT32_MAX, UINT32_MAX), "x"), "up to 200 megapixels");
        DRAY_VERIFY_ERROR(decodePicture(pngClaiming(1, 100'001), "x"), "100000 pixels a side");
        DRAY_VERIFY_ERROR(decodePicture(pngClaiming(0, 5), "x"), "no pixels");
        QByteArray jpeg = fixture("baseline.jpg");
        jpeg.replace(jpeg.indexOf("\xFF\xC0") + 5, 4, "\xEA\x60\xEA\x60");
        DRAY_VERIFY_ERROR(decodePicture(jpeg, "x"), "60000 x 60000");
    }

    // What follows the first picture's pixels may be missing, but nothing may be made up.
    void aCutFileIsRefusedByNameOrWhole() {
        for (const QString& name : pillows().keys()) {
            if (name.contains("turned")) continue;
            const QByteArray bytes = fixture(name);
            const QByteArray whole = pixelsOf(decodePicture(bytes, "x"));
            for (qsizetype length = bytes.size() - 1; length >= 0; length -= 1 + (bytes.size() - length) / 8) {
                try {
                    QVERIFY2(pixelsOf(decodePicture(bytes.left(length), "cut.x")) == whole,
                             qPrintable(QString("%1 at %2").arg(name).arg(length)));
                } catch (const Error& error) {
                    QVERIFY2(std::string_view(error.what()).starts_with("cut.x is "), error.what());
                }
            }
        }
        for (const char* name : {"baseline.jpg", "progressive.jpg", "alpha.png", "alpha.webp", "transparent.gif",
                                 "colour.bmp", "alpha.tif", "plain.heic", "plain.avif"}) {
            DRAY_VERIFY_ERROR(decodePicture(fixture(name).chopped(20), name), name + " is cut short"s);
        }
    }

    void toleratesWhatCostsNoPixels() {
        const QByteArray jpeg = fixture("baseline.jpg");
        const QByteArray pixels = pixelsOf(decodePicture(jpeg, "x"));
        QCOMPARE(pixelsOf(decodePicture(jpeg.chopped(2), "x")), pixels);
        QCOMPARE(pixelsOf(decodePicture(QByteArray(jpeg).insert(jpeg.indexOf("\xFF\xDB"), "stray"), "x")), pixels);
        for (const QString& name : pillows().keys()) {
            QCOMPARE(decodeImage(fixture(name) + QByteArray(100, '\0'), name.toStdString()),
                     decodeImage(fixture(name), "x"));
        }
    }

    void saysWhatElseAFileIs() {
        const std::vector<std::pair<std::string, std::string>> cases = {
            {"", "x is empty"},
            {"BMW is a maker of cars and motorcycles.", "not a picture"},
            {"<?xml version='1.0'?>\n<svg/>", "SVG"},
            {"<!DOCTYPE html><html><svg/>", "a web page"},
            {"%PDF-1.7", "PDF"},
            {"\0\0\0\030ftypisom\0\0\0\0isommp41"s, "a video"},
            {"\0\0\0\030ftypcrx \0\0\0\1crx isom"s, "RAW"},
            {tiffWith({{50706, 1}}, true), "RAW"},
            {tiffWith({{254, 1}, {330, 9}}, false), "RAW"}};
        for (const auto& each : cases) {
            const QByteArray bytes = QByteArray::fromStdString(each.first);
            QVERIFY(!looksLikePicture(bytes));
            DRAY_VERIFY_ERROR(inspectPicture(bytes, "x"), each.second);
        }
    }

    void readsOnlyPictureFiles() {
        const Folder folder;
        for (const char* name : {"снимок.jpg", "latin\xE9.jpg"}) {
            writeFile(folder / name, fixture("dot.png").toStdString());
            QCOMPARE(readPictureFile(folder / name), fixture("dot.png"));
        }
        std::filesystem::remove(folder / "latin\xE9.jpg");  // which Qt could not
        std::filesystem::resize_file(folder / "снимок.jpg", kMaxPictureBytes + 1);
        DRAY_VERIFY_ERROR(readPictureFile(folder / "снимок.jpg"), "up to 1.0 GiB");
        DRAY_VERIFY_ERROR(readPictureFile(folder / "none.png"), "none.png does not exist");
        DRAY_VERIFY_ERROR(readPictureFile(folder.path()), "is a folder");
        QCOMPARE(mkfifo((folder / "pipe").c_str(), 0600), 0);
        DRAY_VERIFY_ERROR(readPictureFile(folder / "pipe"), "is a pipe");
        writeFile(folder / "empty.png", "");
        DRAY_VERIFY_ERROR(readPictureFile(folder / "empty.png"), "empty.png is empty");
    }

    void findsEveryTiffTag() {
        QVERIFY(holds([](const std::map<uint16_t, uint16_t>& tags, bool little, uint8_t gap, uint16_t other) {
            const std::string tiff = tiffWith(tags, little, gap);
            for (const auto& [tag, value] : tags) RC_ASSERT(pictures::tiffTag(tiff, tag) == value);
            RC_ASSERT(pictures::tiffTag(tiff, other).has_value() == tags.contains(other));
            const std::string cut = tiff.substr(0, other % tiff.size());
            for (const auto& [tag, value] : tags) RC_ASSERT(pictures::tiffTag(cut, tag).value_or(value) == value);
        }));
    }

    void anyDamageGivesAnErrorOrTheHeadersSize() {
        const QStringList names = pillows().keys();
        QVERIFY(holds([&] {
            const auto below = [](qsizetype end) { return *rc::gen::resize(100, rc::gen::inRange<qsizetype>(0, end)); };
            QByteArray bytes = fixture(names[below(names.size())]);
            for (qsizetype left = below(4); left >= 0; --left)
                bytes[below(bytes.size())] = static_cast<char>(below(256));
            try {
                const Size size = inspectPicture(bytes, "x").size;
                if (size.width * size.height < 1 << 20) RC_ASSERT(decodePicture(bytes, "x").size == size);
            } catch (const Error& error) {
                RC_ASSERT(std::string_view(error.what()).starts_with("x "));
            }
        }));
    }
};

QTEST_APPLESS_MAIN(DecodeTest)

}  // namespace decode_test

#include "decode_test.moc"
