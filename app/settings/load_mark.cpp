#include "app/settings/load_mark.h"

#include <QCryptographicHash>
#include <QFile>
#include <QSaveFile>

#include "app/settings/folders.h"

namespace dray::app {
namespace {

QString markOf(const std::string& model) {
    const QByteArray hash = QCryptographicHash::hash(QByteArray::fromStdString(model), QCryptographicHash::Sha256);
    return QString::fromStdString(stateFile("loading-" + hash.toHex().left(16).toStdString()).string());
}

bool take(QLockFile& lock) {
    lock.setStaleLockTime(0);  // a load may take any time
    return lock.tryLock(0);
}

}  // namespace

LoadMark::LoadMark(const std::string& model) : file_(markOf(model)), alive_(file_ + ".lock") {
    take(alive_);
    // QSaveFile syncs, so the mark outlasts a machine that freezes.
    QSaveFile mark(file_);
    if (mark.open(QIODevice::WriteOnly) && mark.write(QByteArray::fromStdString(model)) >= 0) mark.commit();
}

LoadMark::~LoadMark() { QFile::remove(file_); }

bool LoadMark::leftBehind(const std::string& model) {
    const QString file = markOf(model);
    QLockFile alive(file + ".lock");
    return QFile::exists(file) && take(alive) && QFile::exists(file);
}

}  // namespace dray::app
