@param colltune.report.Chart chart
<h4>${chart.title()}</h4>
<div class="chart" role="group" aria-label="${chart.title()}" data-chart="${chart.json()}"></div>
<details class="values"><summary>Values</summary></details>
