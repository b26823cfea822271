@import colltune.report.SpikeText
@param colltune.report.SpikePage page
!{var spike = page.spike();}
@template.layout(title = "colltune: investigation of " + spike.question(), body = @`
<p class="kicker">colltune investigation</p>
<h1>${spike.question()}</h1>
<p class="lead">${spike.headline()}</p>
@if(spike.fromFiles())
<p>${SpikeText.confidence(spike)}</p>
@template.deploy(label = "To settle it, run this on the cluster, with the job's options", line = spike.next())
@else
<p class="lead">${SpikeText.fix(spike)}</p>
@endif
@for(var fix : spike.fixes())
@for(String command : fix.commands())
@template.deploy(label = command.equals(fix.command()) ? "To run with " + fix.name() : "The same with the other launcher", line = colltune.launch.Secrets.commandLine(colltune.rules.Shell.split(command)))
@endfor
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
    @template.table(label = "Alternatives", rows = SpikeText.rows(spike))
  </section>
</div>
<h2>Environment</h2>
<p class="value">${spike.environment()}</p>
<details><summary>Text for the ticket</summary><div class="copyable"><pre class="ticket">${SpikeText.of(spike)}</pre><button type="button" class="copy" aria-label="Copy the text for the ticket">Copy</button></div></details>
`)
