const UNREACHABLE = 'The application does not answer.';

/** Sends a request and resolves to the reply's text. A refusal rejects with the detail of its problem. */
export function send(method, url, { body, onProgress, timeout = 0 } = {}) {
  // Unlike fetch, XMLHttpRequest reports the progress of an upload.
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.timeout = timeout;
    request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    request.onerror = request.ontimeout = () => reject(new Error(UNREACHABLE));
    request.onload = () => (request.status < 300 ? resolve(request.responseText) : reject(problem(request)));
    request.send(body);
  });
}

function problem(request) {
  const detailed = request.getResponseHeader('Content-Type')?.startsWith('application/problem+json');
  return new Error(detailed ? JSON.parse(request.responseText).detail : `The server answered ${request.status}.`);
}

/** Runs an action, and shows its failure as text in the element. */
export async function reporting(element, action) {
  element.textContent = '';
  try {
    await action();
  } catch (failure) {
    element.textContent = failure.message;
  }
}
