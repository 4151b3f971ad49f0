#pragma once

#include <QCoreApplication>
#include <QString>

#include "app/chat/chat_service.h"

namespace dray::ui {

// A wait, as the user is told of it.
struct Wait {
    QString title;
    QString detail;
    QString timeLeft;
    double fraction = 0;
};

// Figures and states in words.
class Wording {
    Q_DECLARE_TR_FUNCTIONS(Wording)

public:
    static QString bytes(uint64_t count);
    static QString bytesOf(uint64_t part, uint64_t whole);  // such as "10.9 of 12.0 GiB"
    static QString tokens(int64_t count);                   // such as "1.2k"
    static QString count(uint64_t number);                  // such as "7.6B"
    static QString duration(double seconds);
    static QString dateGroup(app::Time time, QDate today);
    // The line under a reply.
    static QString statistics(const app::Message& reply);
    // The one while it is written, by a model that runs from disk.
    static QString diskUse(const DiskUse& use);
    // The title of its fold.
    static QString reasoning(const app::Message& reply, bool thinking);
    static QString remedy(app::Remedy remedy);
    // The size that a model sees and its tokens, or else the picture's own size.
    static QString pictureCost(const app::Attachment& picture, const app::Vision* vision);
    static QString documentSize(const app::Part& document);

    static QString expectedSpeed(double tokensPerSecond);
    static QStringList gpusInUse(const Plan& plan);
    static QString notes(const Plan& plan);
    // The memory bar: each GPU, RAM and disk. What they leave of it is the room left in the fastest memory in use.
    static QList<double> memoryShares(const Plan& plan);

    // Whether each word of `query` is somewhere in `text`, in either case.
    static bool matches(const QString& query, const QString& text);

    static Wait waitForDownload(const hub::Progress& download);
    static Wait waitForModel(const app::ModelSlot& slot);
    static Wait waitForEncoding(const app::Encoding& encoding);
    // With no title once all are done.
    static Wait waitForPictures(const app::Encodings& encodings);
    // For the turn that is first in the queue.
    static Wait waitForTurn(const app::Turn& turn, const app::ModelSlot& slot);

private:
    static QString ending(app::Status status);
    static QString timeLeft(double seconds);
};

}  // namespace dray::ui
