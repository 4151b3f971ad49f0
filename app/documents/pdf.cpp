#include "app/documents/pdf.h"

#include <QProcess>

#include "app/documents/document.h"
#include "app/settings/folders.h"
#include "inference/core/error.h"
#include "inference/core/units.h"

namespace dray::app {
namespace {

constexpr const char* kPdfProgram = "dray-pdf";
constexpr int kPdfSeconds = 60;

QByteArrayList pagesOf(std::string_view bytes, const std::string& name) {
    QProcess process;
    process.setStandardErrorFile(QProcess::nullDevice());
    process.start(QString::fromStdString(findOwnProgram(kPdfProgram)), {});
    if (!process.waitForStarted()) {
        fail(Fault::Io, "{} cannot be read, as the program {} is missing. Install a Dray that was built with Qt PDF.",
             name, kPdfProgram);
    }
    process.write(bytes.data(), static_cast<qint64>(bytes.size()));
    process.closeWriteChannel();
    if (!process.waitForFinished(kPdfSeconds * 1000) && process.state() != QProcess::NotRunning) {
        process.kill();
        process.waitForFinished();
        fail(Fault::Unsupported, "{} took more than {} seconds to read. Attach fewer of its pages.", name, kPdfSeconds);
    }
    const bool crashed = process.exitStatus() != QProcess::NormalExit;
    switch (crashed ? PdfStatus::Damaged : static_cast<PdfStatus>(process.exitCode())) {
        case PdfStatus::Read: return process.readAllStandardOutput().split(kPageEnd);
        case PdfStatus::Damaged: fail(Fault::BadFile, "{} is a PDF that is damaged or cut short.", name);
        case PdfStatus::Locked:
            fail(Fault::Unsupported, "{} is encrypted and needs a password. Save a copy without one.", name);
        case PdfStatus::Protected:
            fail(Fault::Unsupported, "{} is encrypted in a way that only its maker's reader opens.", name);
        case PdfStatus::TooLong:
            fail(Fault::Unsupported, "{} has more than {} of text, which is the limit.", name,
                 describeBytes(kMaxDocumentTextBytes));
    }
    fail(Fault::Io, "{} cannot be read, as the program {} ended with status {}. Install Dray again.", name, kPdfProgram,
         process.exitCode());
}

}  // namespace

std::string readPdf(std::string_view bytes, const std::string& name) {
    QByteArrayList pages = pagesOf(bytes, name);
    pages.removeLast();  // what follows the last page's end
    if (std::ranges::all_of(pages, &QByteArray::isEmpty)) {
        fail(Fault::Unsupported,
             "{} has no text, so its pages are probably scans. Run it through text recognition (OCR), or attach them "
             "as pictures.",
             name);
    }
    if (pages.size() == 1) return pages[0].toStdString();
    std::string text;
    for (qsizetype index = 0; index < pages.size(); ++index) {
        text += fmt::format("{}[Page {}{}", index == 0 ? "" : "\n", index + 1,
                            pages[index].isEmpty() ? " has no text: it is blank or a picture]" : "]\n");
        text += pages[index].toStdString() + '\n';
    }
    return text;
}

}  // namespace dray::app
