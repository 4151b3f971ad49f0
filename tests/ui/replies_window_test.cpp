#include <QTcpServer>

#include "tests/ui/visit.h"
#include "ui/items/passage.h"

namespace replies_window_test {

using namespace dray;
using namespace dray::test;

namespace {

int formulasIn(Visit& user, const QString& name) {
    const auto* passage = qobject_cast<ui::Passage*>(user->find(name));
    return passage == nullptr ? -1 : passage->drawnFormulas();
}

// The leftmost and the rightmost column of an item that has a pixel of about this colour, or else {width, -1}.
std::pair<int, int> reachOf(Visit& user, const QString& name, QColor colour) {
    const QImage screen = user->window().grabWindow();
    const QQuickItem* item = user->find(name);
    const QRect area = item->mapRectToScene(item->boundingRect()).toRect() & screen.rect();
    std::pair reach(area.width(), -1);
    for (int y = area.top(); y <= area.bottom(); ++y) {
        for (int x = 0; x < area.width(); ++x) {
            const QColor seen = screen.pixelColor(area.left() + x, y);
            if (std::abs(seen.red() - colour.red()) + std::abs(seen.green() - colour.green()) +
                    std::abs(seen.blue() - colour.blue()) >
                90)
                continue;
            reach = {std::min(reach.first, x), std::max(reach.second, x)};
        }
    }
    return reach;
}

const QColor kInk(0x1B1F1E);
const QColor kKeyword(0x8B3AA8);

}  // namespace

// How replies are drawn and selected.
class RepliesWindowTest : public QObject {
    Q_OBJECT

private slots:
    void formulasAreDrawnAndPricesAreNot() {
        Visit user;
        QVERIFY(user.hears("Go", R"(Tea $3, cake $5; $x^2$; \(y\); $\$2$)"
                                 "\n\n"
                                 R"(Bad $\frac{1$ and good $a$)"
                                 "\n\n"
                                 R"($$\begin{pmatrix} 1 & \alpha \\ 0 & \int_0^1 f \end{pmatrix}$$)"));
        DRAY_EVENTUALLY(formulasIn(user, "~Tea $3") == 3 && formulasIn(user, "~pmatrix") == 1);
        DRAY_EVENTUALLY(formulasIn(user, "~Bad") == 1);
        DRAY_EVENTUALLY(reachOf(user, "~pmatrix", kInk).second > 0);
        QVERIFY(reachOf(user, "~pmatrix", kInk).first > 200);  // centred
    }

    void codeIsColouredAcrossItsPiecesAndCopiedWhole() {
        Visit user;
        const QString code = "s = '''\n" + QString("text\n").repeated(15) + "import this\n" +
                             QString("more\n").repeated(15) + "'''\nimport os\nprint(\"\\(n)\")";
        user->window().resize(1280, 800);
        QVERIFY(user.hears("Go", "```python\n" + code.toStdString() + "\n```") && user->sees("~import os"));
        DRAY_EVENTUALLY(reachOf(user, "~import os", kKeyword).second > 0);
        QCOMPARE(reachOf(user, "~import this", kKeyword).second, -1);  // it is inside a string
        user->turnsWheel(10);
        QVERIFY(user->clicks("Copy the code"));
        QCOMPARE(copied(), code);
    }

    void aSelectionCrossesBlocks() {
        Visit user;
        QVERIFY(user.hears(
            "Go", "Before\n\nStart $x^2$\n\n- item\n\n|a|b|\n|---|---|\n|1|2|\n\n```\ncode\n```\n\nEnd\n\nAfter"));
        QVERIFY(user->pointsAt("After"));
        const QPoint from = user->find("~Start")->mapToScene({0, 8}).toPoint();
        user->dragsMouse(from, user->find("End")->mapToScene({300, 8}).toPoint());
        user->presses(Qt::Key_C, kControl);
        QCOMPARE(copied(), "Start $x^2$\n\n• item\n\na\tb\n1\t2\n\ncode\n\nEnd");
        user->presses(Qt::Key_A, kControl);
        user->presses(Qt::Key_C, kControl);
        QVERIFY(copied().startsWith("Go\n\nBefore") && copied().endsWith("End\n\nAfter"));
    }

    void nothingIsFetched() {
        QTcpServer server;
        QVERIFY(server.listen(QHostAddress::LocalHost));
        const QString link = QString("http://127.0.0.1:%1/x").arg(server.serverPort());
        const QString bait = QString("![a](%1) <img src=\"%1\"> $\\href{%1}{b}$ $\\require{%1} c$").arg(link);
        Visit user([&](Script& script) { script.title = "<img src=\"" + link.toStdString() + "\">"; });
        QVERIFY(user.hears(bait, (bait + " End $z$").toStdString()));
        DRAY_EVENTUALLY(formulasIn(user, "~End $z$") == 2);
        user->presses(Qt::Key_K, kControl);
        user->types("img");
        QVERIFY(user->sees("Matches") && user->stopsSeeing("Today") && !server.waitForNewConnection(300));
    }

    void rightToLeftTextKeepsToTheRight() {
        Visit user;
        QVERIFY(user.hears("Go", "Hello world\n\nשלום עולם") && user->pointsAt("שלום עולם"));
        QVERIFY(reachOf(user, "Hello world", kInk).second < 200);
        QVERIFY(reachOf(user, "שלום עולם", kInk).first > 500 && reachOf(user, "שלום עולם", kInk).second > 700);
    }

    void onlyTheEndOfALongStreamIsTouched() {
        Visit user;
        std::vector<std::string> lines{"```c\n"};
        for (int i = 1; i <= 400; ++i) lines.push_back("int line" + std::to_string(i) + ";\n");
        user.script.say(lines);
        user.script.piecesAllowed = 301;
        user->sends("Go");
        QVERIFY(user->sees("~line300;"));
        const ui::Transcript* rows = user->session().transcript();
        const int finished = rows->rowCount() - 1;
        int first = rows->rowCount();
        const QObject watching;
        connect(rows, &ui::Transcript::dataChanged, &watching,
                [&](const QModelIndex& row) { first = std::min(first, row.row()); });
        user.script.piecesAllowed = 350;
        user->types("still typing");
        QVERIFY(user->sees("~line349;"));
        QCOMPARE(first, finished);
        QCOMPARE(user->draft(), "still typing");
    }
};

QTEST_MAIN(RepliesWindowTest)

}  // namespace replies_window_test

#include "replies_window_test.moc"
