#pragma once

#include <QNetworkAccessManager>
#include <QQmlNetworkAccessManagerFactory>

namespace dray::ui {

// Fails every request that QML makes, so that no text on screen can have anything fetched.
class NoNetwork : public QQmlNetworkAccessManagerFactory {
public:
    QNetworkAccessManager* create(QObject* parent) override { return new Refuser(parent); }

private:
    class Refuser : public QNetworkAccessManager {
    public:
        using QNetworkAccessManager::QNetworkAccessManager;

    protected:
        QNetworkReply* createRequest(Operation, const QNetworkRequest&, QIODevice*) override {
            return QNetworkAccessManager::createRequest(GetOperation, QNetworkRequest(QUrl("refused:")));
        }
    };
};

}  // namespace dray::ui
