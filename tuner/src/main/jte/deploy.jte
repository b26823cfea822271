@param String label
@param String line
<p class="hint">${label}:</p>
<div class="copyable"><pre class="deploy">${line}</pre><button type="button" class="copy" aria-label="Copy: ${label}">Copy</button></div>
