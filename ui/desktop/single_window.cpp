#include "ui/desktop/single_window.h"

#include <sys/socket.h>
#include <unistd.h>

#include <QCryptographicHash>
#include <QLocalSocket>

#include "app/settings/folders.h"

namespace dray::ui {
namespace {

constexpr int kConnectMilliseconds = 2000;

QString socketName() {
    std::error_code ignored;
    const std::filesystem::path history = std::filesystem::absolute(app::historyFile(), ignored);
    const QByteArray path(std::filesystem::weakly_canonical(history, ignored).c_str());
    return QString("dray-%1-%2").arg(getuid()).arg(QCryptographicHash::hash(path, QCryptographicHash::Sha256).toHex());
}

// Anyone can take an abstract name, and another user must not be able to keep the window from opening.
bool isOurs(const QLocalSocket& socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return getsockopt(static_cast<int>(socket.socketDescriptor()), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == getuid();
}

}  // namespace

bool SingleWindow::claim(const QString& file) {
    server_.setSocketOptions(QLocalServer::AbstractNamespaceOption);
    if (server_.listen(socketName())) return true;
    QLocalSocket first;
    first.setSocketOptions(QLocalSocket::AbstractNamespaceOption);
    first.connectToServer(socketName());
    if (!first.waitForConnected(kConnectMilliseconds) || !isOurs(first)) return true;
    first.write(file.toUtf8() + '\0');
    first.waitForBytesWritten(kConnectMilliseconds);
    return false;
}

void SingleWindow::onLaunch(const std::function<void(const QString&)>& answer) {
    QObject::connect(&server_, &QLocalServer::newConnection, &server_, [this, answer] {
        while (QLocalSocket* launch = server_.nextPendingConnection()) {
            if (!isOurs(*launch)) {
                launch->deleteLater();
                continue;
            }
            QObject::connect(launch, &QLocalSocket::disconnected, launch, &QObject::deleteLater);
            QObject::connect(launch, &QLocalSocket::readyRead, launch, [launch, answer] {
                if (launch->peek(launch->bytesAvailable()).endsWith('\0'))
                    answer(QString::fromUtf8(launch->readAll().chopped(1)));
            });
        }
    });
}

}  // namespace dray::ui
