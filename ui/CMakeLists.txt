dray_library(dray_markdown
    SOURCES markdown/formulas.cpp markdown/listing.cpp markdown/loose_tables.cpp markdown/markdown.cpp markdown/stream.cpp
    PUBLIC Qt6::Core PRIVATE PkgConfig::MD4C)
set_target_properties(dray_markdown PROPERTIES UNITY_BUILD ON)

# The QML module, on any engine.
dray_library(dray_quick
    SOURCES
        main_window.cpp
        desktop/language.cpp desktop/notifier.cpp desktop/resting_cursor.cpp
        desktop/screen_zoom.cpp desktop/single_window.cpp
        desktop/window_place.cpp
        items/drop_zone.cpp items/icon.cpp items/line_spacing.cpp items/passage.cpp items/picture_provider.cpp
        items/selection_area.cpp items/text_line.cpp
        models/access_token.cpp models/attachment_reader.cpp models/chat_exchange.cpp models/chat_search.cpp
        models/chat_settings.cpp models/composer.cpp models/context_meter.cpp models/conversation_list.cpp
        models/current_model.cpp models/deleted_chats.cpp models/dial.cpp models/dial_scale.cpp models/discover.cpp
        models/document_text.cpp models/download_list.cpp models/draft_attachments.cpp models/local_details.cpp
        models/messages.cpp models/model_card.cpp models/model_list.cpp models/my_models.cpp models/offer_entry.cpp
        models/offering.cpp models/outlook.cpp models/picture_advice.cpp models/preferences.cpp models/presets.cpp
        models/prompt_form.cpp models/remedies.cpp models/reply_numbers.cpp models/repository.cpp models/row_list.cpp
        models/session.cpp models/settings_form.cpp models/text_selection.cpp models/transcript.cpp
        models/transcript_rows.cpp models/wording.cpp models/advice.h models/attachment_entry.h models/message_entry.h
        models/transcript_row.h models/endpoints.cpp models/server_form.cpp
        scripts/highlighter.cpp scripts/script.cpp scripts/typesetter.cpp
    PUBLIC dray_chat dray_markdown dray_model_library dray_planning dray_queued_download dray_reports
           Qt6::DBus Qt6::Network Qt6::Quick Qt6::Widgets
    PRIVATE dray_documents dray_remote dray_server Qt6::GuiPrivate Qt6::Svg)
set_target_properties(dray_quick PROPERTIES AUTOMOC ON UNITY_BUILD ON)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/dray_quick_qmltyperegistrations.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The generated registrations include headers by their bare names.
target_include_directories(dray_quick PRIVATE desktop items models)

set(qml_files
    Main.qml Theme.qml
    attachments/AttachmentChip.qml attachments/DocumentViewer.qml attachments/DraftStrip.qml
    attachments/PictureViewer.qml attachments/SentDocuments.qml attachments/SentPictures.qml attachments/Thumbnail.qml
    controls/ActionMenu.qml controls/Banner.qml controls/Caption.qml controls/Choice.qml controls/Command.qml
    controls/Commands.qml controls/Confirmation.qml controls/Field.qml controls/FloatingCard.qml controls/FocusRing.qml
    controls/Hairline.qml controls/Hint.qml controls/IconButton.qml controls/LongText.qml controls/MemoryBar.qml
    controls/MenuEntry.qml controls/OfferBanner.qml controls/OnDemand.qml controls/Panel.qml controls/PlainText.qml controls/PopupHolder.qml
    controls/Prose.qml controls/ScrollList.qml controls/ScrollPane.qml controls/SearchField.qml controls/Segments.qml
    controls/StepSlider.qml controls/TextBox.qml controls/TextButton.qml controls/ThinScrollBar.qml
    controls/TitledPanel.qml controls/WaitLine.qml controls/When.qml controls/WritingArea.qml
    library/DetailPane.qml library/DiscoverColumn.qml library/DownloadFolder.qml library/DownloadRow.qml
    library/DownloadsPage.qml library/EntryList.qml library/FoldersPane.qml library/LibraryPage.qml
    library/LibraryTab.qml library/LocalColumn.qml library/LocalPane.qml library/OfferRow.qml library/RepositoryPane.qml
    prompts/ChatPanel.qml prompts/NumberRows.qml prompts/PresetBar.qml prompts/PromptDialog.qml
    rows/BlockFrame.qml rows/CodeBlock.qml rows/CodeCap.qml rows/DeletedLine.qml rows/HorizonLine.qml
    rows/MessageActions.qml rows/MessageEditor.qml rows/MessageRow.qml rows/ReasoningFold.qml rows/ReplyFooter.qml
    rows/RowDelegate.qml rows/RowText.qml rows/SelectionLayer.qml rows/TableLine.qml rows/UserBubble.qml
    rows/VersionArrows.qml
    settings/CopyDiagnostics.qml settings/DeviceList.qml settings/DialRow.qml settings/FoldButton.qml
    settings/ForecastCard.qml settings/LoadStatus.qml settings/ModelPanel.qml settings/SettingsPage.qml
    settings/RemoteSection.qml settings/ServerSection.qml settings/Sheet.qml settings/TokenForm.qml
    sidebar/ChatCommands.qml sidebar/ChatDrag.qml sidebar/ChatList.qml sidebar/ChatMenu.qml sidebar/ChatNotices.qml
    sidebar/ChatRow.qml sidebar/ChatSearchField.qml sidebar/DeletedDialog.qml sidebar/HitList.qml sidebar/MainMenu.qml
    sidebar/PageButton.qml sidebar/SideList.qml sidebar/SideRow.qml sidebar/Sidebar.qml
    views/ChatBanners.qml views/ChatPane.qml views/ContextGauge.qml views/ConversationCommands.qml views/DropCover.qml
    views/FirstRun.qml views/KeysDialog.qml views/MessageBox.qml views/ModelButton.qml views/ModelItem.qml
    views/ModelPicker.qml views/Pages.qml views/QuitGuard.qml views/SidePanels.qml views/TranscriptView.qml
    views/Viewers.qml views/WindowCommands.qml)
set_source_files_properties(Theme.qml controls/Commands.qml PROPERTIES QT_QML_SINGLETON_TYPE TRUE)
if(QT_KNOWN_POLICY_QTP0004)
    qt_policy(SET QTP0004 NEW)
endif()
qt_add_qml_module(dray_quick URI Dray VERSION 1.0 RESOURCE_PREFIX /qml OUTPUT_DIRECTORY qml/Dray
                  DEPENDENCIES QtQuick NO_CACHEGEN QML_FILES ${qml_files})

file(GLOB icons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/*.svg)
qt_add_resources(dray_quick icons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${icons})
qt_add_resources(dray_quick scripts PREFIX / FILES scripts/highlight.js scripts/page.js scripts/typeset.js)

include(translations.cmake)

dray_library(dray_ui SOURCES window.cpp PRIVATE dray_quick dray_quickplugin)
