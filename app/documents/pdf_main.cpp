#include <QBuffer>
#include <QCoreApplication>
#include <QFile>
#include <QPdfDocument>
#include <QPdfSelection>

#include "app/documents/document.h"
#include "app/documents/pdf.h"

namespace {

using dray::app::PdfStatus;

PdfStatus printPages(QIODevice& input, QIODevice& output) {
    QByteArray bytes = input.readAll();
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    QPdfDocument document;
    document.load(&buffer);
    if (document.error() == QPdfDocument::Error::IncorrectPassword) return PdfStatus::Locked;
    if (document.error() == QPdfDocument::Error::UnsupportedSecurityScheme) return PdfStatus::Protected;
    if (document.pageCount() <= 0) return PdfStatus::Damaged;

    size_t printed = 0;
    for (int page = 0; page < document.pageCount(); ++page) {
        QString text = document.getAllText(page).text();
        // PDFium has two marks for the hyphen of a word that was broken between lines.
        text.remove(QChar(0xFFFE)).remove(QChar(2)).replace(QChar(dray::app::kPageEnd), u'\n');
        printed += output.write(text.trimmed().toUtf8() + dray::app::kPageEnd);
        if (printed > dray::app::kMaxDocumentTextBytes) return PdfStatus::TooLong;
    }
    return PdfStatus::Read;
}

}  // namespace

int main(int count, char** words) {
    const QCoreApplication application(count, words);
    QFile input;
    QFile output;
    if (!input.open(stdin, QIODevice::ReadOnly) || !output.open(stdout, QIODevice::WriteOnly)) return 1;
    return static_cast<int>(printPages(input, output));
}
