<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.dray.Dray</id>
  <name>Dray</name>
  <summary>Chat with language models on your own machine</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <developer_name>The Dray contributors</developer_name>
  <description>
    <p>
      Dray runs language models in its own process, on the processor or on graphics cards. It plans by itself where a
      model goes, and reads from disk what does not fit in memory.
    </p>
    <ul>
      <li>Conversations that can be edited, branched and searched, with pictures and documents</li>
      <li>A library that says how a Hugging Face model would run before you download it</li>
      <li>A command line, and a server for other programs</li>
    </ul>
  </description>
  <launchable type="desktop-id">dray.desktop</launchable>
  <provides>
    <binary>dray</binary>
    <mediatype>application/x-gguf</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.1.0" date="2026-12-31"/>
  </releases>
</component>
