#pragma once

#include <QtQml/qqmlregistration.h>

#include <QCoreApplication>
#include <QStringList>

#include "app/library/local_models.h"

namespace dray::ui {

// All that the library shows of one model on this machine.
struct LocalDetails {
    Q_GADGET
    QML_VALUE_TYPE(localDetails)
    Q_PROPERTY(QString name MEMBER name)
    Q_PROPERTY(QString title MEMBER title)
    Q_PROPERTY(QString summary MEMBER summary)
    Q_PROPERTY(QString problem MEMBER problem)
    Q_PROPERTY(QString download MEMBER download)
    Q_PROPERTY(bool vision MEMBER vision)
    Q_PROPERTY(bool removable MEMBER removable)
    Q_PROPERTY(bool deletes MEMBER deletes)
    Q_PROPERTY(QStringList labels MEMBER labels)
    Q_PROPERTY(QStringList values MEMBER values)
    Q_PROPERTY(QStringList projectors MEMBER projectors)
    Q_PROPERTY(int projector MEMBER projector)

public:
    // The first places among `projectors`. LocalModel::projectors follow.
    enum ProjectorPlace { Automatic, NoProjector, FirstFile };

    static LocalDetails of(const app::LocalModel& model, const app::Settings& settings);

    QString name;
    QString title;
    QString summary;
    QString problem;
    QString download;  // a Hub name that mends the problem
    bool vision = false;
    bool removable = false;
    bool deletes = false;  // or else removing only forgets it
    QStringList labels;
    QStringList values;
    QStringList projectors;  // empty if there is nothing to choose
    int projector = Automatic;

private:
    void listFacts(const app::LocalModel& model);
    void listProjectors(const app::LocalModel& model, const app::Settings& settings);

    Q_DECLARE_TR_FUNCTIONS(LocalDetails)
};

}  // namespace dray::ui
