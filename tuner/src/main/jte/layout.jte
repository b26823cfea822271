@import colltune.report.Html
@import gg.jte.Content
@param String title
@param Content body
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>${title}</title>
$unsafe{"<style>" + Html.styles() + "</style>"}
</head>
<body>
<main>
${body}
</main>
$unsafe{"<script>" + Html.scripts() + "</script>"}
</body>
</html>
