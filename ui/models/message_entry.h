#pragma once

#include <QtQml/qqmlregistration.h>

#include <QVariant>

namespace dray::ui {

// What the rows around a message's text show of it.
struct MessageEntry {
    Q_GADGET
    QML_VALUE_TYPE(messageEntry)
    Q_PROPERTY(QString message MEMBER message)
    Q_PROPERTY(bool reply MEMBER reply)
    Q_PROPERTY(bool last MEMBER last)
    Q_PROPERTY(bool hasText MEMBER hasText)
    Q_PROPERTY(int version MEMBER version)
    Q_PROPERTY(int versions MEMBER versions)
    Q_PROPERTY(QVariantList pictures MEMBER pictures)
    Q_PROPERTY(QVariantList documents MEMBER documents)
    Q_PROPERTY(QString statistics MEMBER statistics)
    Q_PROPERTY(bool canContinue MEMBER canContinue)
    Q_PROPERTY(QString reasoning MEMBER reasoning)
    Q_PROPERTY(bool thinking MEMBER thinking)
    Q_PROPERTY(QString failure MEMBER failure)
    Q_PROPERTY(QStringList offers MEMBER offers)
    Q_PROPERTY(QString waitTitle MEMBER waitTitle)
    Q_PROPERTY(QString waitDetail MEMBER waitDetail)
    Q_PROPERTY(QString timeLeft MEMBER timeLeft)
    Q_PROPERTY(double fraction MEMBER fraction)
    Q_PROPERTY(QString diskUse MEMBER diskUse)

public:
    QString message;  // its id
    bool reply = false;
    bool last = false;  // of the conversation
    bool hasText = false;
    int version = 0;  // from 1
    int versions = 0;
    QVariantList pictures;  // both of AttachmentEntry
    QVariantList documents;

    // The rest concerns replies.
    QString statistics;
    bool canContinue = false;
    QString reasoning;      // the title of its fold
    bool thinking = false;  // and can be told to answer now
    QString failure;
    QStringList offers;  // for its failure, or for the context that it filled
    QString waitTitle;
    QString waitDetail;
    QString timeLeft;
    double fraction = 0;
    QString diskUse;
};

}  // namespace dray::ui
