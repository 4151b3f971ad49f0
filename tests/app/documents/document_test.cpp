#include "app/documents/document.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QStringEncoder>

#include "inference/core/error.h"
#include "tests/support/property.h"
#include "tests/support/support.h"
#include "tests/support/tiny_pdf.h"

namespace document_test {

using namespace dray::app;
using namespace dray::test;
using namespace std::string_literals;

class DocumentTest : public QObject {
    Q_OBJECT

private slots:
    void readsWhatPythonEncoded_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QByteArray>("bytes");
        const std::string samples = readFile(dataPath("documents/encodings.json"));
        for (const auto& entry : QJsonDocument::fromJson(samples.c_str()).array()) {
            const QJsonArray row = entry.toArray();
            QTest::newRow((row[0].toString() + ' ' + row[1].toString()).toUtf8().constData())
                << row[1].toString() << QByteArray::fromHex(row[2].toString().toLatin1());
        }
    }

    void readsWhatPythonEncoded() {
        QFETCH(const QString, text);
        QFETCH(const QByteArray, bytes);
        QCOMPARE(QString::fromStdString(readDocument(bytes.toStdString(), "x")), text);
        if (QByteArray(QTest::currentDataTag()).startsWith("utf")) return;
        const QByteArray code = QByteArray("int main() { return the_value_of(this_thing); }\n").repeated(30);
        QCOMPARE(QString::fromStdString(readDocument((code + "// " + bytes + '\n' + code).toStdString(), "x")),
                 code + "// " + text + '\n' + code);
    }

    void everyFormOfUnicodeGivesTheSameText() {
        QVERIFY(holds([] {
            const auto word =
                rc::gen::element<std::string>("a", "if (x)", "\t", "\n", " ", "é", "Жук", "一丁", "😀", "שלום");
            std::string text = "x ";
            for (const std::string& part : *rc::gen::container<std::vector<std::string>>(word)) text += part;
            text += '\n';
            using Form = QStringConverter;
            const auto form = *rc::gen::element(Form::Utf8, Form::Utf16LE, Form::Utf16BE, Form::Utf32LE, Form::Utf32BE);
            QString saved =
                QString::fromStdString(text).replace('\n', (*rc::gen::element("\n"s, "\r\n"s, "\r"s)).c_str());
            if (*rc::gen::arbitrary<bool>()) saved.prepend(QChar::ByteOrderMark);
            RC_ASSERT(readDocument(QByteArray(QStringEncoder(form)(saved)).toStdString(), "x") == text);
        }));
    }

    void anyBytesGiveSoundTextOrAnError() {
        QVERIFY(holds([] {
            const std::string bytes =
                *rc::gen::element(""s, "\xFF\xFE"s, "\xFE\xFF"s, "\xFF\xFE\0\0"s, "\uFEFF"s, "# coding: big5\n"s) +
                *rc::gen::container<std::string>(*rc::gen::arbitrary<bool>()
                                                     ? rc::gen::arbitrary<char>()
                                                     : rc::gen::cast<char>(rc::gen::inRange(32, 256)));
            try {
                const std::string text = readDocument(bytes, "x");
                RC_ASSERT(QByteArrayView(text).isValidUtf8());
                RC_ASSERT(text.find_first_of("\r\0"s) == std::string::npos);
            } catch (const dray::Error& error) {
                RC_ASSERT(std::string_view(error.what()).starts_with("x is "));
            }
        }));
    }

    void untidyTextWorks() {
        QCOMPARE(readDocument("Grüße, schön, caf\xE9\n", "x"), "Grüße, schön, café\n");
        QCOMPARE(readDocument("\x1B[31mred\x1B[0m\f\r\n\x1A", "x"), "\x1B[31mred\x1B[0m\f\n");
        QCOMPARE(readDocument("# coding: iso-8859-2\n'\xE8'", "x"), "# coding: iso-8859-2\n'č'");
        QCOMPARE(readDocument("a line with its end\n\0"s + "ok\n", "x"), "a line with its end\nok\n");
        QCOMPARE(readDocument("magic = '%PDF-1.4'", "x.py"), "magic = '%PDF-1.4'");
    }

    void saysWhatItCannotRead() {
        DRAY_VERIFY_ERROR(readDocument("", "a.txt"), "a.txt is empty");
        DRAY_VERIFY_ERROR(readDocument("\uFEFF \r\n", "a.txt"), "a.txt is empty");
        DRAY_VERIFY_ERROR(readDocument("PK\3\4...", "a.DOCX"), "office document");
        DRAY_VERIFY_ERROR(readDocument("PK\3\4...", "a.zip"), "archive");
        DRAY_VERIFY_ERROR(readDocument(readFile(dataPath("vision/kimi/mmproj.gguf")), "a.txt"), "a.txt is not text");
        const Folder folder;
        DRAY_VERIFY_ERROR(readDocumentFile(folder.path()), "is a folder");
        DRAY_VERIFY_ERROR(readDocumentFile("/dev/null"), "not a regular file");
        writeFile(folder / "history.sqlite", "text");
        DRAY_VERIFY_ERROR(readDocumentFile(folder / "history.sqlite"), "is a history");
        writeFile(folder / "long.log", "text");
        QCOMPARE(readDocumentFile(folder / "long.log"), "text");
        std::filesystem::resize_file(folder / "long.log", kMaxDocumentTextBytes + 1);
        DRAY_VERIFY_ERROR(readDocumentFile(folder / "long.log"), "too long");
    }

    void readsPdfs() {
        DRAY_NEEDS_PDF();
        QCOMPARE(readDocument(tinyPdf({"Caf\xE9 au lait"}), "misnamed.txt"), "Café au lait");
        QCOMPARE(readDocument("\r\n" + tinyPdf({"One", "", "Three"}), "a.pdf"),
                 "[Page 1]\nOne\n\n[Page 2 has no text: it is blank or a picture]\n\n[Page 3]\nThree\n");
    }

    void saysWhyAPdfFails() {
        DRAY_NEEDS_PDF();
        DRAY_VERIFY_ERROR(readDocument(tinyPdf({"", ""}), "a.pdf"), "probably scans");
        DRAY_VERIFY_ERROR(readDocument(tinyPdf({"One"}).substr(0, 100), "a.pdf"), "damaged or cut short");
        const std::string lock =
            fmt::format("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({0})/U({0})>>", std::string(32, 'k'));
        DRAY_VERIFY_ERROR(readDocument(tinyPdf({"One"}, lock), "a.pdf"), "needs a password");
    }

    void nothingInADocumentEndsItsFrame() {
        QVERIFY(holds([] {
            const auto odd = rc::gen::container<std::string>(rc::gen::element('`', '`', '`', '\n', 'a'));
            const std::string text = *odd;
            const QStringList lines = QString::fromStdString(withDocument(*odd, text)).split('\n');
            RC_ASSERT(lines[0].startsWith("Attached file: ") && lines[1].startsWith("```"));
            RC_ASSERT(lines.indexOf(lines[1], 2) == lines.size() - 3);
            RC_ASSERT(text.find(lines[1].toStdString()) == std::string::npos);
        }));
    }
};

QTEST_GUILESS_MAIN(DocumentTest)

}  // namespace document_test

#include "document_test.moc"
