@param colltune.report.Chart chart
<h4>${chart.title()}</h4>
<div class="chart" role="img" aria-label="${chart.title()}" data-chart="${chart.json()}"></div>
