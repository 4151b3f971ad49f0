import QtQuick

// Makes its item when that is first asked for, and keeps it.
Repeater {
    function item(): Item {
        if (count === 0)
            model = 1;
        return itemAt(0);
    }

    model: 0
}
