@import colltune.report.SpikeText
@param colltune.report.SpikePage page
!{var spike = page.spike();}
@template.layout(title = "colltune: " + spike.question(), body = @`
<p class="kicker">colltune investigation</p>
<h1>${spike.question()}</h1>
<p class="lead">${spike.headline()}</p>
@if(spike.fromFiles())
<p>${SpikeText.confidence(spike)}</p>
@endif
<p class="lead">${SpikeText.fix(spike)}</p>
@if(spike.fromFiles())
@template.deploy(label = "To settle it on the cluster", line = spike.next())
@endif
@for(var fix : spike.fixes())
<pre class="deploy">${colltune.launch.Secrets.commandLine(colltune.rules.Shell.split(fix.command()))}</pre>
<p>${fix.caveat()}</p>
@endfor
<h2>Evidence</h2>
<ul>
  @for(String line : spike.evidence())
  <li>${line}</li>
  @endfor
</ul>
<div class="grid">
  <section>@template.chart(chart = page.chart())</section>
  <section>
    <h4>Alternatives</h4>
    <table>
      @for(var row : SpikeText.rows(spike))
      <tr>@for(String cell : row)<td>${cell}</td>@endfor</tr>
      @endfor
    </table>
  </section>
</div>
<h2>Environment</h2>
<p class="value">${spike.environment()}</p>
<details><summary>Text for the ticket</summary><pre>${SpikeText.of(spike)}</pre></details>
`)
